use rw_ir::Type;

use crate::file;

#[test]
fn keys_are_columns_in_order_of_first_sight() {
    let lines = r#"{"n": 1, "code": "315", "day": "2013-01-31", "tags": [1, 2]}

                   {"day": null, "code": "a\"b", "n": 2.5, "ok": true, "tags": []}"#;
    file("t.jsonl", lines).gives(&[
        "n: real = [1.0,2.5]",
        r#"code: string = ["315","a\"b"]"#,
        r#"day: date? = ["2013-01-31",null]"#,
        r#"tags: string = ["[1, 2]","[]"]"#,
        "ok: bool? = [null,true]",
    ]);
}

#[test]
fn a_quoted_number_is_text_unless_declared() {
    file("t.jsonl", r#"{"n": "7"}"#).gives(&[r#"n: string = ["7"]"#]);
    file("t.jsonl", r#"{"n": "7"}"#).declare("n", Type::Int).gives(&["n: int = [7]"]);
}

#[test]
fn rows_keep_their_order_across_chunks() {
    let numbers: Vec<_> = (0..60_000).map(|row| row.to_string()).collect();
    let lines: String = numbers.iter().map(|row| format!("{{\"row\": {row}}}\r\n")).collect();
    file("t.jsonl", lines).gives(&[&format!("row: int = [{}]", numbers.join(","))]);
}

#[test]
fn an_empty_file_has_the_declared_columns() {
    file("t.jsonl", "").declare("x", Type::Real).gives(&["x: real = []"]);
}

#[test]
fn a_line_that_is_not_one_object_is_refused() {
    for line in ["[1]", "{\"a\": 1", "{\"a\": 1} {\"a\": 2}", "{\"a\": 1, \"a\": 2}"] {
        file("t.jsonl", format!("{{\"a\": 0}}\n{line}\n")).is_refused(&["line 2", "one JSON object"]);
    }
}
