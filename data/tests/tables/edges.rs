//! Delimiters, titles, headers, blank lines and totals: the clean table, or a question.

use rw_data::Setting;
use rw_data::output::{Format, render};
use rw_ir::{Type, Value};

use crate::delimited::csv;
use crate::file;

#[test]
fn commas_in_numbers_are_not_delimiters() {
    csv("1,5;2,5\n3,5;4,5\n").set(Setting::NoHeader).gives(&["column1: real = [1.5,3.5]", "column2: real = [2.5,4.5]"]);
    csv("Name;Price, EUR\na;1,5\nb;2,5\n").gives(&[r#"Name: string = ["a","b"]"#, "Price, EUR: real = [1.5,2.5]"]);
    csv("a,b;c\nx,y;z\n").is_refused(&["line 1", "--delimiter ';'"]);
    csv("sep=;\na,b;c\nx,y;z\n").gives(&[r#"a,b: string = ["x,y"]"#, r#"c: string = ["z"]"#]);
}

#[test]
fn a_blank_line_in_one_column_is_a_missing_value() {
    for end in ["\n", "\r\n", "\r", "\r\r\n"] {
        let table = |text: &str| csv(&text.replace('\n', end));
        table("x\n\n1.5\n\n3\n").gives(&["x: real? = [null,1.5,null,3.0]"]);
        table("x\n1\n\n3\n\n\n").gives(&["x: int? = [1,null,3,null,null]"]);
        table("x\n1\n2\n").gives(&["x: int = [1,2]"]);
        table("x\n1\n2\n\n").gives(&["x: int = [1,2]"]);
        table("x\n1\n2\n\n").declare("x", Type::optional(Type::Int)).gives(&["x: int? = [1,2,null]"]);
        table("x\n1\n2\n\n").set(Setting::SkipFooter(0)).gives(&["x: int? = [1,2,null]"]);
        table("x\n1\n2\n\nEnd\n\n").set(Setting::SkipFooter(1)).gives(&["x: int = [1,2]"]);
    }
}

#[test]
fn a_written_column_keeps_its_missing_values() {
    let ty = Type::list(Type::Record([("x".into(), Type::optional(Type::Int))].into()), rw_ir::Extent::Any);
    for (values, json) in [([Some(1), None, None], "[1,null,null]"), ([None, Some(1), None], "[null,1,null]")] {
        let row = |x: Option<i64>| Value::Fields([Value::Optional(x.map(|x| Value::Int(x).into()))].into());
        csv(&render(&Value::List(values.map(row).to_vec().into()), &ty, Format::Csv))
            .gives(&[&format!("x: int? = {json}")]);
    }
}

#[test]
fn dashes_under_the_header_are_no_data() {
    for row in ["-,-,-", ",-,", ",–,n/a", "----,---,--", ":--, --: ,:-:", "===,,"] {
        let table = csv(&format!("s,x,y\n{row}\na,1,2\nb,3,4\n"));
        table.is_refused(&["line 2", "--skip-after-header 1"]);
        let clean = [r#"s: string = ["a","b"]"#, "x: int = [1,3]", "y: int = [2,4]"];
        table.set(Setting::SkipAfterHeader(1)).gives(&clean);
    }
    csv("x\n-\n1\n2\n").is_refused(&["--null=-"]);
    csv("s\n---\na\n").is_refused(&["--skip-after-header 1"]);
    csv("x,y\n-,-\n1,2\n").null("-").gives(&["x: int? = [null,1]", "y: int? = [null,2]"]);
    for ordinary in ["x,y\n-,-\n1,2\n3,-\n", "s,x\na,-\nb,2\nc,3\n", "x,y\n-,5\n1,2\n3,4\n", "s\n-\na\nb\n"] {
        assert!(csv(ordinary).read(|_| true).is_ok(), "{ordinary}");
    }
}

#[test]
fn totals_are_found_by_their_numbers() {
    for (table, option) in [
        ("s,x\na,\"1,000.25\"\nb,\"1,500.25\"\nc,\"2,000\"\n,\"4,500.50\"\n", "--skip-footer 1"),
        ("s;x\na;1.000,25\nb;1.500,25\nc;2.000\n;4.500,50\n", "--skip-footer 1"),
        ("s,x\na,1.0\nb,4.0\nAll,1.75\n", "--skip-footer 1"),
        ("s,x\na,33.3\nb,33.3\nc,33.3\nTotal,100.0\n", "--skip-footer 1"),
        ("s,x\na,1\nb,2\nTotal,3\nSource: x,\n", "--skip-footer 2"),
        ("s,x\na,1\nb,2\nTotal,3\nAverage,1.5\n", "--skip-footer 2"),
        ("s,x\na,1\nb,2\nTotal,3\nc,4\nd,5\nTotal,9\n", "subtotals"),
    ] {
        csv(table).is_refused(&[option, "--skip-footer 0"]);
    }
    for table in [
        "s,x\nUp,2009\nHer,2013\nTotal Recall,1990\n",
        "n,s,x\n1,a,5\n2,b,7\n3,sum,2\n",
        "k,n,s,x\n7,1,a,4\n8,2,b,9\n9,2,c,1\n,5,d,3\n",
    ] {
        assert_eq!(csv(table).read(|_| true).unwrap(), csv(table).set(Setting::SkipFooter(0)).read(|_| true).unwrap());
    }
}

#[test]
fn a_title_is_told_from_a_header() {
    for title in ["Population, 2020\n\n", "Exported:,2024-01-05\n\n", "Population,\n"] {
        csv(&format!("{title}name,pop\na,1\nb,2\n")).gives(&[r#"name: string = ["a","b"]"#, "pop: int = [1,2]"]);
    }
    for title in ["Report\n\n", "Report,,\n,,\n", "Report,,\n"] {
        let table = csv(&format!("{title}land,2019,2020\nUS,1,2\n"));
        table.gives(&[r#"land: string = ["US"]"#, "2019: int = [1]", "2020: int = [2]"]);
    }
    let sparse = csv("name,\nbob,\nann,late\ncy,\ndee,\n").read(|name| name == "name");
    assert_eq!(sparse.unwrap(), [r#"name: string = ["bob","ann","cy","dee"]"#]);
    csv("name,\nann,late\ncy,early\n").is_refused(&["--skip-rows 1", "--skip-rows 0"]);
    csv("name,\nbob,\n,\nann,late\ncy,\n").is_refused(&["--skip-rows 3"]);
    csv("A:,B:\n\nx,y\n").gives(&[r#"A:: string = ["x"]"#, r#"B:: string = ["y"]"#]);
    csv("x\n\n2020\n5\n6\n").gives(&["x: int? = [null,2020,5,6]"]);
    csv("Report\n\nx\n1\n2\n").is_refused(&["--skip-rows 2"]);
    csv("Report\n\"\"\nx\n1\n2\n").is_refused(&["--skip-rows 2"]);
    csv("\"Report\",\"\"\n\"\",\"\"\n\"x\",\"y\"\n\"1\",\"2\"\n").gives(&["x: int = [1]", "y: int = [2]"]);
    let fenced = csv("```csv\nx\n1\n```\n");
    fenced.is_refused(&["Markdown", "--skip-rows 1 --skip-footer 1"]);
    fenced.set(Setting::SkipRows(1)).set(Setting::SkipFooter(1)).gives(&["x: int = [1]"]);
}

#[test]
fn years_and_positions_above_their_like_may_be_data() {
    csv("Alice,1990\nBob,1985\nCy,2001\n").is_refused(&["--no-header"]);
    csv("0,1\n1,2\n2,3\n").is_refused(&["--no-header"]);
    csv(",0\n0,1.5\n1,2.5\n").gives(&[": int = [0,1]", "0: real = [1.5,2.5]"]);
}

#[test]
fn a_stray_first_value_is_no_unit() {
    let declared = csv("chr,name\nX,\n1,a\n2,b\n").declare("chr", Type::Text);
    declared.gives(&[r#"chr: string = ["X","1","2"]"#, r#"name: string? = [null,"a","b"]"#]);
    csv("grade\nK\n1\n2\n").gives(&[r#"grade: string = ["K","1","2"]"#]);
    for word in ["?", "None", "null"] {
        let table = csv(&format!("x,y\n{word},{word}\n1,2\n3,4\n"));
        assert!(table.read(|_| false).is_ok());
        table.null(word).gives(&["x: int? = [null,1,3]", "y: int? = [null,2,4]"]);
    }
}

#[test]
fn an_empty_part_has_no_rows() {
    file("t/k=1/a.csv", "").and("t/k=2/a.csv", "x\n5\n").gives(&["x: int = [5]", "k: int = [2]"]);
}

#[test]
fn a_footer_is_counted_in_records() {
    for footer in ["\"a\nnote\",\n", "a 5\" note\n"] {
        let table = csv(&format!("s,x\n6\",1\n{footer}")).set(Setting::SkipFooter(1));
        table.gives(&[r#"s: string = ["6\""]"#, "x: int = [1]"]);
    }
}

#[test]
fn written_names_are_distinct_and_a_lone_sign_is_no_formula() {
    let record =
        |fields: &[(&str, Type)]| Type::Record(fields.iter().map(|(n, ty)| ((*n).into(), ty.clone())).collect());
    let ty = record(&[("a", record(&[("b", Type::Text)])), ("a.b", Type::Text)]);
    let value = Value::Fields([Value::Fields([Value::Text("-".into())].into()), Value::Text("-A1".into())].into());
    assert_eq!(render(&value, &ty, Format::Csv), "a.b,a.b_2\n-,'-A1\n");
}
