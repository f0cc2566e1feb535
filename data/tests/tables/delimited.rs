use std::io::Write;

use flate2::write::GzEncoder;
use rw_data::Setting;
use rw_ir::Type;

use crate::{Fixture, file};

pub fn csv(text: &str) -> Fixture {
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
        csv(" name, x\n \"a \"\"b\"\"\" , \"1.5\"\n c, -2\n"),
        csv(&clean.replace(',', ":")).set(Setting::Delimiter(b':')),
        csv(&format!("Sales,2013\nby,item\n{clean}")).set(Setting::SkipRows(2)),
        csv(&format!("{clean}\nSource: a survey\n,\n")).set(Setting::SkipFooter(1)),
        csv(&format!("Sales report\r\r{}", clean.replace('\n', "\r"))),
        file("t.csv", format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        file("t.csv.gz", clean),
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
fn a_header_alone_is_an_empty_table() {
    csv("a,b\n").declare("b", Type::Text).gives(&["a: int = []", "b: string = []"]);
}

#[test]
fn a_malformed_file_is_refused_at_its_line() {
    csv("").is_refused(&["empty"]);
    csv("a,b\n1,2\n3\n").is_refused(&["line 3, column `b`", "fields is 1", "--delimiter", "--skip-rows"]);
    csv("a,b\n1,\"2\n3,4\n").is_refused(&["line 2", "never closed"]);
    csv("a,b\n1,\"2\"x\n").is_refused(&["line 2, column `b`", "after its closing quote"]);
    csv("a,a\n1,2\n").is_refused(&["line 1, column 2", "two columns \"a\"", "--no-header"]);
    file("t.csv", b"a\nx\ncaf\xe9\n").is_refused(&["line 3", "UTF-8"]);
    let whole = gzip("a\n1\n2\n3\n");
    file("t.csv.gz", &whole[..whole.len() - 5]).is_refused(&["truncated"]);
}

#[test]
fn one_fraction_after_many_whole_numbers_makes_a_column_real() {
    csv(&format!("x\n{}2.75\n", "2\n".repeat(50_000))).gives(&[&format!("x: real = [{}2.75]", "2.0,".repeat(50_000))]);
}

#[test]
fn a_quoted_cell_may_be_longer_than_a_chunk_and_look_like_rows() {
    let long = "1,x\n".repeat(200_000);
    let table = csv(&format!("n,s\n1,\"{long}\"\n2,5'11\"\n"));
    table.gives(&["n: int = [1,2]", &format!(r#"s: string = ["{}","5'11\""]"#, long.replace('\n', "\\n"))]);
}

#[test]
fn a_column_that_is_not_used_causes_no_error() {
    let table = file("t.csv", b"n,d,x,s,z,a,a\n1,03/04/2020,\"1,234\",caf\xe9,b\0,1,2\n");
    assert_eq!(table.read(|name| name == "n").unwrap(), ["n: int = [1]"]);
    for used in ["d", "x", "s", "z", "a"] {
        assert!(table.read(|name| name == used).is_err(), "{used}");
    }
}

#[test]
fn another_encoding_must_be_named() {
    let table = || file("t.csv", b"s\ncaf\xe9\n");
    table().is_refused(&["t.csv, line 2, column `s`", "--encoding"]);
    table().set(Setting::encoding("latin1").unwrap()).gives(&[r#"s: string = ["café"]"#]);
}

#[test]
fn data_is_not_taken_for_a_header() {
    let table = || csv("a,1.5\nb,2\n");
    table().is_refused(&["line 1, column 2", "--no-header", "--skip-rows 0"]);
    table().set(Setting::NoHeader).gives(&[r#"column1: string = ["a","b"]"#, "column2: real = [1.5,2.0]"]);
    table().set(Setting::SkipRows(0)).gives(&[r#"a: string = ["b"]"#, "1.5: int = [2]"]);
    csv("land,2020\nPeru,3\n").gives(&[r#"land: string = ["Peru"]"#, "2020: int = [3]"]);
    csv("0,1\n5.5,6\n").gives(&["0: real = [5.5]", "1: int = [6]"]);
}

#[test]
fn a_row_of_units_is_not_taken_for_data() {
    let table = || csv("s,x\r\n,kg\r\na,1\r\nb,2\r\n");
    table().is_refused(&["line 2, column `x`", "\"kg\"", "--skip-after-header 1"]);
    table().set(Setting::SkipAfterHeader(1)).gives(&[r#"s: string = ["a","b"]"#, "x: int = [1,2]"]);
    table()
        .set(Setting::SkipAfterHeader(0))
        .gives(&[r#"s: string? = [null,"a","b"]"#, r#"x: string = ["kg","1","2"]"#]);
}

#[test]
fn a_row_of_totals_is_not_taken_for_data() {
    for label in ["Total", "GRAND TOTAL:", "Total 2013", ""] {
        let table = || csv(&format!("s,x\na,1\nb,2\nc,4\n{label},7\n"));
        table().is_refused(&["line 5", "--skip-footer 1"]);
        table().set(Setting::SkipFooter(1)).gives(&[r#"s: string = ["a","b","c"]"#, "x: int = [1,2,4]"]);
        assert_eq!(table().set(Setting::SkipFooter(0)).read(|name| name == "x").unwrap(), ["x: int = [1,2,4,7]"]);
    }
    csv("s,x\nTotal,1\nb,2\nTotal,4\n").gives(&[r#"s: string = ["Total","b","Total"]"#, "x: int = [1,2,4]"]);
}

#[test]
fn quotes_change_no_value() {
    let rows = [
        r#""1","2.5","2013-01-31","2013-01-31 05:00:00","""a"" ""b""""#,
        r#"" 2" , "NA","2013-02-01 ","2013-02-01","N""#,
        r#""","3","","NA","NA""#,
    ];
    csv(&format!("i,r,d,t,s\n{}\n", rows.join("\n"))).gives(&[
        "i: int? = [1,2,null]",
        "r: real? = [2.5,null,3.0]",
        r#"d: date? = ["2013-01-31","2013-02-01",null]"#,
        r#"t: timestamp? = ["2013-01-31T05:00:00","2013-02-01T00:00:00",null]"#,
        r#"s: string? = ["\"a\" \"b\"","N",null]"#,
    ]);
}
