//! Columns of lists and structs.

use std::sync::Arc;

use arrow_array::types::{Float32Type, Int32Type};
use arrow_array::*;
use arrow_schema::Field;

use crate::{COLUMNAR, Folder};

fn ints(values: &[i32]) -> ArrayRef {
    Arc::new(Int32Array::from(values.to_vec()))
}

/// Lists that end at these elements. Those that are not `present` still cover theirs.
fn lists(elements: ArrayRef, ends: &[i32], present: Option<Vec<bool>>) -> ArrayRef {
    let lengths =
        ends.iter().scan(0, |start, &end| Some(Some(vec![None; (end - std::mem::replace(start, end)) as usize])));
    let offsets = ListArray::from_iter_primitive::<Int32Type, _, _>(lengths).offsets().clone();
    let field = Field::new_list_field(elements.data_type().clone(), true);
    Arc::new(ListArray::new(field.into(), offsets, elements, present.map(Into::into)))
}

fn structs(columns: &[(&str, ArrayRef)], present: Option<Vec<bool>>) -> ArrayRef {
    let fields = columns.iter().map(|(name, column)| Field::new(*name, column.data_type().clone(), true)).collect();
    let columns = columns.iter().map(|(_, column)| column.clone()).collect();
    Arc::new(StructArray::new(fields, columns, present.map(Into::into)))
}

fn tagged() -> [(&'static str, ArrayRef); 2] {
    [("k", ints(&[1, 2, 3])), ("tags", lists(ints(&[2, 3, 1, 1, 5]), &[2, 2, 5], None))]
}

#[test]
fn lists_and_records_can_be_computed_with() {
    let vectors = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]].map(|vector| Some(vector.map(Some)));
    let vectors = Arc::new(FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(vectors, 2));
    let [k, tags] = tagged();
    let columns = [k, tags, ("v", vectors), ("point", structs(&[("x", ints(&[7, 8, 9]))], None))];
    let program = "table t\n([sum(r.tags) for r in t], sum(len(r.tags) for r in t), sum(r.point.x for r in t), \
        [dot(r.v, [2.0, 1.0]) for r in t], sum({tag: r.k} for r in t for tag in r.tags), \
        sum(s.point.x for r in t for tag in r.tags for s in t if s.k == tag))";
    for ending in COLUMNAR {
        let folder = Folder::new().with("t", ending, &columns);
        folder.gives(program, r#"[[5,0,7],5,24,[4.0,10.0,16.0],{"1":6,"2":1,"3":1,"5":3},31]"#);
        folder.fails("table t\n[r.tags[0] for r in t]", "run", 1, "out of range");
    }
}

#[test]
fn only_what_is_itself_missing_is_optional() {
    let names = Arc::new(StringArray::from(vec![Some("a"), None, Some("hidden"), Some("d")]));
    let counts = Arc::new(Int32Array::from(vec![Some(1), Some(2), None, Some(4)]));
    let item = structs(&[("name", names), ("count", counts)], Some(vec![true, true, false, true]));
    let columns = [
        ("items", lists(item, &[3, 3, 4], None)),
        ("xs", lists(ints(&[1, 99, 99, 2]), &[1, 3, 4], Some(vec![true, false, true]))),
        ("deep", lists(lists(ints(&[1, 2, 3]), &[1, 1, 3], None), &[2, 2, 3], None)),
    ];
    for ending in COLUMNAR {
        let folder = Folder::new().with("t", ending, &columns);
        assert_eq!(
            folder.prints("table t\nt[0]", "check"),
            "{items: list[{name: string?, count: int}?], xs: list[int]?, deep: list[list[int]]}"
        );
        let rows = [
            r#"{"items":[{"name":"a","count":1},{"name":null,"count":2},null],"xs":[1],"deep":[[1],[]]}"#,
            r#"{"items":[],"xs":null,"deep":[]}"#,
            r#"{"items":[{"name":"d","count":4}],"xs":[2],"deep":[[2,3]]}"#,
        ];
        folder.gives("table t\nt", &format!("[{}]", rows.join(",")));
    }
}

#[test]
fn lists_go_on_through_the_parts_of_a_folder() {
    let later = [("k", ints(&[4])), ("tags", lists(ints(&[9]), &[1], None))];
    let folder = Folder::new().with("t/y=1/part", "parquet", &tagged()).with("t/y=2/part", "parquet", &later);
    folder.gives("table t\n[(r.y, r.tags) for r in t]", "[[1,[2,3]],[1,[]],[1,[1,1,5]],[2,[9]]]");
}

#[test]
fn a_column_that_nests_differently_in_two_parts_is_an_error_only_if_it_is_used() {
    let odd = [("k", ints(&[4])), ("tags", structs(&[("x", ints(&[1]))], None))];
    let folder = Folder::new().with("t/a", "parquet", &tagged()).with("t/b", "parquet", &odd);
    folder.gives("table t\nsum(r.k for r in t)", "10");
    folder.fails("table t\n[r.tags for r in t]", "run", 1, "alike in all the files");
}

#[test]
fn an_unused_list_changes_no_plan() {
    let plan = |columns: &[(&str, ArrayRef)]| {
        let program = "table t\n(sum(r.k * s.k for r in t for s in t if r.k == s.k), [r.k + 1 for r in t])";
        let explained = Folder::new().with("t", "parquet", columns).prints(program, "explain --assume-rows t=1000000");
        explained.split_once("\nPlan\n").unwrap().1.to_owned()
    };
    assert_eq!(plan(&tagged()), plan(&tagged()[..1]));
}
