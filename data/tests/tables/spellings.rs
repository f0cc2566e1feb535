//! Numbers and dates as people write them.

use rw_data::Setting;
use rw_ir::Type;

use crate::delimited::csv;
use crate::file;

#[test]
fn a_local_date_is_read_if_its_column_fits_one_pattern() {
    for column in [
        "31/01/2013\n1/2/2013",
        "1/31/2013\n2/1/2013",
        "31.01.2013\n01.02.2013",
        "31 Jan 2013\n1 Feb 2013",
        "31-Jan-2013\n01-Feb-2013",
        "2013-1-31\n2013-2-1",
        "2013/01/31\n2013/02/01",
        "\"January 31, 2013\"\n\"February 1, 2013\"",
    ] {
        csv(&format!("d\n{column}\n")).gives(&[r#"d: date = ["2013-01-31","2013-02-01"]"#]);
    }
    csv("d\n1/31/2013 5:00 PM\n2/1/2013 6:30:15\n")
        .gives(&[r#"d: timestamp = ["2013-01-31T17:00:00","2013-02-01T06:30:15"]"#]);
    csv("d,version\n1 May 2013,1.2.13\n").gives(&[r#"d: date = ["2013-05-01"]"#, r#"version: string = ["1.2.13"]"#]);
}

#[test]
fn a_date_that_fits_two_patterns_needs_an_option() {
    let format = |pattern| Setting::date_format(pattern).unwrap();
    for table in [|| csv("d\n03/04/2020\n"), || file("t.jsonl", "\n{\"d\": \"03/04/2020\"}")] {
        table().is_refused(&["line 2, column `d`", "--date-format %d/%m/%Y", "--date-format %m/%d/%Y"]);
        table().declare("d", Type::Date).is_refused(&["03/04/2020", "--date-format"]);
        table().declare("d", Type::Text).gives(&[r#"d: string = ["03/04/2020"]"#]);
        table().set(format("%d/%m/%Y")).gives(&[r#"d: date = ["2020-04-03"]"#]);
        table().set(format("%m/%d/%Y")).gives(&[r#"d: date = ["2020-03-04"]"#]);
    }
    csv("d\n31/01/13\n").is_refused(&["century", "--date-format %d/%m/%y"]);
    csv("d\n31/01/13\n").set(format("%d/%m/%y")).gives(&[r#"d: date = ["2013-01-31"]"#]);
    csv("d,n\n20130131,201311\n").set(format("%Y%m%d")).gives(&[r#"d: date = ["2013-01-31"]"#, "n: int = [201311]"]);
    csv("d,t\n03/04/2020,03/04/2020 10:00\n")
        .set(format("%d/%m/%Y"))
        .gives(&[r#"d: date = ["2020-04-03"]"#, r#"t: timestamp = ["2020-04-03T10:00:00"]"#]);
}

#[test]
fn a_number_that_has_one_reading_is_read() {
    for column in ["-1,234.5", "-1.234,5", "-1234,5", "−1234.5", "-1\u{a0}234,5", "-1'234.5", "-１２３４.５"] {
        csv(&format!("k;x\n1;{column}\n2;7\n")).gives(&["k: int = [1,2]", "x: real = [-1234.5,7.0]"]);
    }
    csv("x\n\"1,234,567\"\n\"1,234\"\n").gives(&["x: int = [1234567,1234]"]);
    csv("x\n3.000\n").gives(&["x: real = [3.0]"]);
    csv("k;x\n0,5;1,234\n").gives(&["k: real = [0.5]", "x: real = [1.234]"]);
}

#[test]
fn a_mark_that_may_separate_thousands_needs_an_option() {
    for (text, by_point, by_comma) in [
        ("k;x\n1;5\n2;1,234\n", "x: int = [5,1234]", "x: real = [5.0,1.234]"),
        ("k,x\n1,5\n2,\"1,234\"\n", "x: int = [5,1234]", "x: real = [5.0,1.234]"),
        ("k;x\n1;5\n2;3.000\n", "x: real = [5.0,3.0]", "x: int = [5,3000]"),
    ] {
        csv(text).is_refused(&["line 3, column `x`", "--decimal ,", "{ x: string }"]);
        csv(text).set(Setting::Decimal('.')).gives(&["k: int = [1,2]", by_point]);
        csv(text).set(Setting::Decimal(',')).gives(&["k: int = [1,2]", by_comma]);
    }
    csv("x\n\"2,5\"\n").is_refused(&["--decimal ,"]);
    csv("x\n\"2,5\"\n").set(Setting::Decimal(',')).gives(&["x: real = [2.5]"]);
}

#[test]
fn a_number_that_may_be_a_label_needs_a_declaration() {
    for (word, value) in [("(12.5)", "-12.5"), ("12.5-", "-12.5"), ("$12.50", "12.5"), ("12 500", "12500.0")] {
        let table = || csv(&format!("x\n1\n{word}\n"));
        table().is_refused(&["line 3, column `x`", "{ x: real }", "{ x: string }"]);
        table().declare("x", Type::Real).gives(&[&format!("x: real = [1.0,{value}]")]);
    }
}
