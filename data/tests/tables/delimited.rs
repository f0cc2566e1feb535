use std::io::Write;

use flate2::write::GzEncoder;
use rw_ir::Type;

use crate::{Fixture, file};

fn csv(text: &str) -> Fixture {
    file("t.csv", text)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_column_gets_the_first_type_that_fits_all_its_values() {
    csv("i,r,b,d,t,s\n1,2,true,2013-01-31,2013-01-31,1\n-3,inf,FALSE,1969-12-31,2013-01-31T05:00:00+01:00,x\n").gives(
        &[
            "i: int = [1,-3]",
            r#"r: real = [2.0,"inf"]"#,
            "b: bool = [true,false]",
            r#"d: date = ["2013-01-31","1969-12-31"]"#,
            r#"t: timestamp = ["2013-01-31T00:00:00","2013-01-31T04:00:00"]"#,
            r#"s: string = ["1","x"]"#,
        ],
    );
}

#[test]
fn digits_that_a_number_would_lose_stay_text() {
    csv("code,huge,exact\n315,1,40000000000000001\n0315,9223372036854775808,40000000000000003\n").gives(&[
        r#"code: string = ["315","0315"]"#,
        r#"huge: string = ["1","9223372036854775808"]"#,
        "exact: int = [40000000000000001,40000000000000003]",
    ]);
}

#[test]
fn rows_keep_their_order_across_chunks_and_the_last_has_a_say() {
    let rows = 0..60_001;
    let lines: String =
        rows.clone().map(|row| format!("{row},\"a,\n{row}\",{}\n", ["", "true", "false"][row % 3])).collect();
    let list = |cell: &dyn Fn(usize) -> String| rows.clone().map(cell).collect::<Vec<_>>().join(",");
    csv(&format!("x,s,b\n{lines}2.75,z,true\n")).gives(&[
        &format!("x: real = [{},2.75]", list(&|row| format!("{row}.0"))),
        &format!("s: string = [{},\"z\"]", list(&|row| format!("\"a,\\n{row}\""))),
        &format!("b: bool? = [{},true]", list(&|row| ["null", "true", "false"][row % 3].into())),
    ]);
}

#[test]
fn a_marker_is_text_unless_the_file_uses_it_for_missing_numbers() {
    csv("country,n\nNA,1\nDE,\n").gives(&[r#"country: string = ["NA","DE"]"#, "n: int? = [1,null]"]);
    csv("name,n\nNA,1\nNorth,NA\n").gives(&[r#"name: string? = [null,"North"]"#, "n: int? = [1,null]"]);
    csv("s,n\n?,-999\nx,2\n").null("-999").null("?").gives(&[r#"s: string? = [null,"x"]"#, "n: int? = [null,2]"]);
}

#[test]
fn a_doubtful_na_needs_a_declaration_only_if_its_column_is_used() {
    let doubtful = || csv("country,n\nDE,NA\nNA,1\n");
    doubtful().is_refused(&["line 3", "{ country: string }", "{ country: string? }"]);
    assert_eq!(doubtful().read(|name| name == "n").unwrap(), ["n: int? = [null,1]"]);
    doubtful().declare("country", Type::Text).gives(&[r#"country: string = ["DE","NA"]"#, "n: int? = [null,1]"]);
    let optional = doubtful().declare("country", Type::optional(Type::Text));
    optional.gives(&[r#"country: string? = ["DE",null]"#, "n: int? = [null,1]"]);
}

#[test]
fn declarations_override_inference() {
    let table = csv("zip,n,x\n315,3.0,1\n").declare("zip", Type::Text).declare("n", Type::Int);
    table.declare("x", Type::optional(Type::Real)).gives(&[
        r#"zip: string = ["315"]"#,
        "n: int = [3]",
        "x: real? = [1.0]",
    ]);
    csv("n\n1\n2.5\n").declare("n", Type::Int).is_refused(&["line 3", "`n`", "\"2.5\""]);
    csv("n\n1\n").declare("m", Type::Int).is_refused(&["no column `m`", "`n`"]);
}

#[test]
fn the_ways_of_saving_a_file_give_one_table() {
    let clean = "name,x\n\"a \"\"b\"\"\",1.5\nc,-2\n";
    for table in [
        csv(clean),
        csv(clean.trim_end()),
        csv(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        csv(&clean.replace('\n', "\r")),
        csv(&clean.replace('\n', "\n\n,\n")),
        csv(&clean.replace('\n', ",,\n")),
        csv(&clean.replace(',', ", ")),
        csv(&clean.replace(',', "|")),
        csv(&clean.replace(',', ";").replace('.', ",")),
        csv(&format!("Sales report,\n,\n{clean}")),
        csv(&format!("Sales report\n\n{clean}")),
        csv(&format!("# Exported: 2013-01-31\n{clean}")),
        csv(&format!("sep=;\n{}", clean.replace(',', ";"))),
        file("t.TSV", clean.replace(',', "\t")),
        file("t.csv.gz", gzip(clean)),
        file("t.csv.zst", zstd::encode_all(clean.as_bytes(), 0).unwrap()),
    ] {
        table.gives(&[r#"name: string = ["a \"b\"","c"]"#, "x: real = [1.5,-2.0]"]);
    }
}

#[test]
fn a_column_of_text_is_not_taken_for_a_title() {
    csv("name\nSmith, John\nDoe, Jane\n").is_refused(&["line 2", "double quotes"]);
    csv("#,name\nx,y\n").gives(&[r#"#: string = ["x"]"#, r#"name: string = ["y"]"#]);
}

#[test]
fn a_local_date_is_read_if_its_column_fits_one_pattern() {
    for column in ["31/01/2013\n1/2/2013", "1/31/2013\n2/1/2013", "31.01.2013\n01.02.2013", "31 Jan 2013\n1 Feb 2013"] {
        csv(&format!("d\n{column}\n")).gives(&[r#"d: date = ["2013-01-31","2013-02-01"]"#]);
    }
    csv("d,version\n03/04/2020,1.2.3\n").gives(&[r#"d: string = ["03/04/2020"]"#, r#"version: string = ["1.2.3"]"#]);
    csv("d\n03/04/2020\n").declare("d", Type::Date).is_refused(&["line 2", "03/04/2020"]);
}

#[test]
fn a_mark_that_may_separate_thousands_is_not_guessed() {
    csv("k;x\n0.125;3.000\n1.250;5\n").gives(&["k: real = [0.125,1.25]", r#"x: string = ["3.000","5"]"#]);
    csv("x\n3.000\n").gives(&["x: real = [3.0]"]);
    csv("k;x\n1;1,234\n2;5\n").gives(&["k: int = [1,2]", r#"x: string = ["1,234","5"]"#]);
    csv("k;x\n1;1,234\n2;5\n").declare("x", Type::Real).gives(&["k: int = [1,2]", "x: real = [1.234,5.0]"]);
}

#[test]
fn a_header_alone_is_an_empty_table() {
    csv("a,b\n").declare("b", Type::Text).gives(&["a: int = []", "b: string = []"]);
}

#[test]
fn a_malformed_file_is_refused_at_its_line() {
    csv("").is_refused(&["empty"]);
    csv("a,b\n1,2\n3\n").is_refused(&["line 3", "fields is 1"]);
    csv("a,b\n1,\"2\n3,4\n").is_refused(&["line 2", "never closed"]);
    csv("a,a\n1,2\n").is_refused(&["two columns \"a\""]);
    file("t.csv", b"a\nx\ncaf\xe9\n").is_refused(&["line 3", "UTF-8"]);
    let whole = gzip("a\n1\n2\n3\n");
    file("t.csv.gz", &whole[..whole.len() - 5]).is_refused(&["truncated"]);
}
