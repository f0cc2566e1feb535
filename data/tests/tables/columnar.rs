use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rw_ir::Type;

use crate::{Fixture, file};

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true))).unwrap()
}

/// In groups of two rows.
pub fn parquet(batch: &RecordBatch, statistics: EnabledStatistics) -> Vec<u8> {
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(2)).set_statistics_enabled(statistics);
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// In slices of two rows, after an empty one.
fn arrow(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch.slice(0, 0)).unwrap();
    for start in (0..batch.num_rows()).step_by(2) {
        writer.write(&batch.slice(start, 2.min(batch.num_rows() - start))).unwrap();
    }
    writer.into_inner().unwrap()
}

fn stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn in_each_format(batch: &RecordBatch) -> [Fixture; 4] {
    [
        file("t.arrow", stream(batch)),
        file("t.parquet", parquet(batch, EnabledStatistics::Chunk)),
        file("t.parquet", parquet(batch, EnabledStatistics::None)),
        file("t.arrow", arrow(batch)),
    ]
}

#[test]
fn every_scalar_type_is_read() {
    let decimals = |digits: [i128; 3], scale| Decimal128Array::from(digits.to_vec()).with_precision_and_scale(9, scale);
    let batch = batch([
        ("i8", Arc::new(Int8Array::from(vec![Some(-128), None, Some(127)]))),
        ("u32", Arc::new(UInt32Array::from(vec![0, 1, u32::MAX]))),
        ("i64", Arc::new(Int64Array::from(vec![i64::MIN, 0, i64::MAX]))),
        ("f32", Arc::new(Float32Array::from(vec![0.5, f32::NAN, -2.0]))),
        ("price", Arc::new(decimals([7325, -40, 0], 2).unwrap())),
        ("count", Arc::new(decimals([7, -4, 0], 0).unwrap())),
        ("ok", Arc::new(BooleanArray::from(vec![Some(true), None, Some(true)]))),
        ("view", Arc::new(StringViewArray::from(vec![Some("é"), Some(""), None]))),
        ("large", Arc::new(LargeStringArray::from(vec!["a", "NA", "c"]))),
        ("coded", Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("y"), None, Some("x")]))),
        ("day", Arc::new(Date32Array::from(vec![0, -1, 15736]))),
        ("ms", Arc::new(TimestampMillisecondArray::from(vec![0, 1500, -1000]).with_timezone("+02:00"))),
        ("none", Arc::new(NullArray::new(3))),
    ]);
    for table in in_each_format(&batch) {
        table.gives(&[
            "i8: int? = [-128,null,127]",
            "u32: int = [0,1,4294967295]",
            "i64: int = [-9223372036854775808,0,9223372036854775807]",
            r#"f32: real = [0.5,"nan",-2.0]"#,
            "price: real = [73.25,-0.4,0.0]",
            "count: int = [7,-4,0]",
            "ok: bool? = [true,null,true]",
            r#"view: string? = ["é","",null]"#,
            r#"large: string = ["a","NA","c"]"#,
            r#"coded: string? = ["y",null,"x"]"#,
            r#"day: date = ["1970-01-01","1969-12-31","2013-01-31"]"#,
            r#"ms: timestamp = ["1970-01-01T00:00:00","1970-01-01T00:00:01.5","1969-12-31T23:59:59"]"#,
            "none: int? = [null,null,null]",
        ]);
    }
}

#[test]
fn a_column_that_cannot_be_read_is_an_error_only_if_it_is_used() {
    let batch = batch([
        ("bytes", Arc::new(BinaryArray::from(vec![&b"\xff"[..]]))),
        ("huge", Arc::new(UInt64Array::from(vec![u64::MAX]))),
        ("x", Arc::new(Int32Array::from(vec![None]))),
    ]);
    for table in in_each_format(&batch) {
        assert_eq!(table.read(|name| name == "x").unwrap(), ["x: int? = [null]"]);
        table.is_refused(&["`bytes`", "unsupported"]);
        assert!(table.read(|name| name == "huge").unwrap_err().message.contains("too large"));
    }
}

#[test]
fn declarations_convert_a_column() {
    let batch = batch([
        ("zip", Arc::new(Int32Array::from(vec![315, 7, 8]))),
        ("x", Arc::new(Float64Array::from(vec![Some(2.0), None, Some(2.5)]))),
    ]);
    for table in in_each_format(&batch) {
        let table = table.declare("zip", Type::Text);
        table.gives(&[r#"zip: string = ["315","7","8"]"#, "x: real? = [2.0,null,2.5]"]);
        table.declare("x", Type::Int).is_refused(&["`x` is declared as int", "\"2.5\""]);
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let batch = batch([("x", Arc::new(Int32Array::from(vec![1, 2, 3])))]);
    for (name, bytes) in [
        ("t.parquet", parquet(&batch, EnabledStatistics::Chunk)),
        ("t.arrow", arrow(&batch)),
        ("t.arrow", stream(&batch)),
    ] {
        for length in [0, 5, bytes.len() / 2, bytes.len() - 8, bytes.len() - 1] {
            file(name, &bytes[..length]).is_refused(&[name, "truncated"]);
        }
    }
}

#[test]
fn a_long_decimal_is_the_nearest_real() {
    let values = ["123456.7", "1234.56", "-0.4", "98765.4321", "3.3e-17"];
    let digits =
        [1234567 * 10i128.pow(17), 123456 * 10i128.pow(16), -4 * 10i128.pow(17), 987654321 * 10i128.pow(14), 33];
    let column = Decimal128Array::from(digits.to_vec()).with_precision_and_scale(38, 18).unwrap();
    for table in in_each_format(&batch([("x", Arc::new(column))])) {
        table.gives(&[&format!("x: real = [{}]", values.join(","))]);
    }
}

#[test]
fn what_lies_under_a_missing_value_is_not_read() {
    let nulls = || Some(vec![true, false, true].into());
    let (offsets, bytes, _) = StringArray::from(vec!["a", "stale", "é"]).into_parts();
    let batch = batch([
        ("s", Arc::new(StringArray::new(offsets, bytes, nulls()))),
        ("n", Arc::new(UInt64Array::new(vec![1, u64::MAX, 3].into(), nulls()))),
    ]);
    for table in in_each_format(&batch) {
        table.gives(&[r#"s: string? = ["a",null,"é"]"#, "n: int? = [1,null,3]"]);
    }
}

#[test]
fn sparks_timestamps_reach_the_year_9999() {
    let schema = parse_message_type("message spark_schema { required int96 until; }").unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    // Nanoseconds in two words, and then a Julian day.
    let times = [vec![1000, 0, 2_440_588], vec![0, 0, 5_373_484]].map(Int96::from);
    column.typed::<Int96Type>().write_batch(&times, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file("t.parquet", writer.into_inner().unwrap())
        .gives(&[r#"until: timestamp = ["1970-01-01T00:00:00.000001","9999-12-31T00:00:00"]"#]);
}

/// Polars wrote `a`, the Int128 column `wide`, a list of Int128 and `b`, with `write_ipc` and `write_ipc_stream`.
#[test]
fn a_128_bit_int_is_an_error_only_if_it_is_used() {
    for bytes in [&include_bytes!("written/int128.arrow")[..], include_bytes!("written/int128-stream.arrow")] {
        let table = file("t.arrow", bytes);
        assert_eq!(table.read(|name| name.len() == 1).unwrap(), ["a: int = [1,2]", r#"b: string = ["x","y"]"#]);
        table.is_refused(&["`wide`", "unsupported type"]);
    }
}

/// DuckDB wrote `a` and the INTEGER column `far`, which has both extremes, with `PARQUET_VERSION v2`.
#[test]
fn differences_wider_than_their_ints_are_explained() {
    let table = file("t.parquet", include_bytes!("written/wide-deltas.parquet"));
    assert_eq!(table.read(|name| name == "a").unwrap(), ["a: int = [1,2,3]"]);
    table.is_refused(&["PARQUET_VERSION v2", "BIGINT"]);
}
