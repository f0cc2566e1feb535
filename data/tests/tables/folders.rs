use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int32Array, Int64Array, NullArray};
use parquet::file::properties::EnabledStatistics;
use rw_ir::Type;

use crate::columnar::{batch, parquet};
use crate::file;

fn part(column: ArrayRef) -> Vec<u8> {
    parquet(&batch([("x", column)]), EnabledStatistics::Chunk)
}

#[test]
fn text_parts_are_typed_together_in_the_order_of_their_names() {
    file("t/b.csv", "x\n2.5\n").and("t/a.csv", "x\n1\n").and("t/_SUCCESS", "").gives(&["x: real = [1.0,2.5]"]);
    file("t/a.jsonl", r#"{"x": 1}"#)
        .and("t/b.jsonl", r#"{"y": 2}"#)
        .gives(&["x: int? = [1,null]", "y: int? = [null,2]"]);
}

#[test]
fn parquet_parts_may_differ_in_width_or_have_no_values() {
    file("t/0.parquet", part(Arc::new(NullArray::new(1))))
        .and("t/1.parquet", part(Arc::new(Int32Array::from(vec![1, 2, 3]))))
        .and("t/2.parquet", part(Arc::new(Int64Array::from(vec![1 << 40]))))
        .gives(&["x: int? = [null,1,2,3,1099511627776]"]);
}

#[test]
fn parts_that_disagree_are_refused() {
    file("t/a.csv", "x,y\n1,2\n").and("t/b.csv", "y,x\n1,2\n").is_refused(&["b.csv", "header"]);
    file("t/a.csv", "x\n1\n").and("t/b.jsonl", "").is_refused(&["b.jsonl", "one format"]);
    file("t/a.csv", "x\n1\n").and("t/year=2013/b.csv", "x\n2\n").is_refused(&["year=2013", "keys of"]);
    file("t/a.csv", "x\n1\n").and("t/old/b.csv", "x\n2\n").is_refused(&["old", "`key=value`"]);
    file("t/k=1/k=2/a.csv", "x\n1\n").is_refused(&["one key twice"]);
    file("t/0.parquet", part(Arc::new(Int32Array::from(vec![1]))))
        .and("t/1.parquet", part(Arc::new(Float64Array::from(vec![1.5]))))
        .is_refused(&["1.parquet", "real here, but int"]);
}

#[test]
fn a_table_is_exactly_one_file_or_folder() {
    file("u.csv", "x\n").is_refused(&["cannot find table `t`", "--data DIR", "has `u`"]);
    file("t.csv", "x\n").and("t.tsv", "x\n").is_refused(&["t.csv or", "t.tsv", "--table t=PATH"]);
}

#[test]
fn the_names_of_folders_are_typed_columns_in_every_format() {
    let numbers = part(Arc::new(Int32Array::from(vec![1, 2])));
    for (ending, contents) in [("csv", &b"x\n1\n2\n"[..]), ("jsonl", b"{\"x\": 1}\n{\"x\": 2}"), ("parquet", &numbers)]
    {
        file(&format!("t/day=2013-01-31/n=7/city=S%C3%A3o%2FPaulo/0.{ending}"), contents)
            .and(&format!("t/day=2013-02-01/n=__HIVE_DEFAULT_PARTITION__/city=NA/0.{ending}"), contents)
            .gives(&[
                "x: int = [1,2,1,2]",
                r#"day: date = ["2013-01-31","2013-01-31","2013-02-01","2013-02-01"]"#,
                "n: int? = [7,7,null,null]",
                r#"city: string = ["São/Paulo","São/Paulo","NA","NA"]"#,
            ]);
    }
}

#[test]
fn a_key_may_be_declared_or_be_in_the_files_too() {
    file("t/m=01/a.csv", "x\n5\n").gives(&["x: int = [5]", r#"m: string = ["01"]"#]);
    file("t/m=01/a.csv", "x\n5\n").declare("m", Type::Int).gives(&["x: int = [5]", "m: int = [1]"]);
    file("t/m=a/a.csv", "x\n5\n").declare("m", Type::Int).is_refused(&["m=a", "declared as int"]);
    file("t/m=1/a.csv", "m,x\n1,5\n").declare("m", Type::Real).gives(&["m: real = [1.0]", "x: int = [5]"]);
}
