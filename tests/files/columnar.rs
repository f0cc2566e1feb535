//! Values that files store in different ways still meet as equals.

use std::sync::Arc;

use arrow_array::*;

use crate::{COLUMNAR, Folder};

const JOINED: &str = "table a\ntable b\n[(r.x, r.y) for r in join(a, b)]";

/// The tables `a`, with the keys and `x` from 1, and `b`, with the other keys and `y` from 1.
fn keyed(ending: &str, left: ArrayRef, right: ArrayRef) -> Folder {
    let numbered = |keys: &ArrayRef| Arc::new(Int32Array::from_iter_values(1..=keys.len() as i32)) as ArrayRef;
    let folder = Folder::new().with("a", ending, &[("x", numbered(&left)), ("key", left)]);
    folder.with("b", ending, &[("y", numbered(&right)), ("key", right)])
}

#[test]
fn decimals_equal_the_reals_that_are_written_alike() {
    for ending in COLUMNAR {
        let prices = Decimal128Array::from(vec![7325, -40]).with_precision_and_scale(9, 2).unwrap();
        let folder = keyed(ending, Arc::new(prices), Arc::new(Float64Array::from(vec![-0.40, 73.25])));
        folder.gives("table a\n[r.key for r in a]", "[73.25,-0.4]");
        folder.gives(JOINED, "[[1,2],[2,1]]");
    }
}

#[test]
fn an_instant_in_milliseconds_joins_with_the_same_in_microseconds() {
    for ending in COLUMNAR {
        let instant = 1_359_608_400_123;
        let coarse = TimestampMillisecondArray::from(vec![instant, 0]).with_timezone("-05:00");
        let fine = TimestampMicrosecondArray::from(vec![instant, instant * 1000 + 1, instant * 1000]);
        keyed(ending, Arc::new(coarse), Arc::new(fine)).gives(JOINED, "[[1,3]]");
    }
}

#[test]
fn dictionaries_with_opposite_codes_join_by_value() {
    let coded =
        |values| Arc::new(DictionaryArray::new(Int8Array::from(vec![0, 1]), Arc::new(StringArray::from(values))));
    for ending in COLUMNAR {
        keyed(ending, coded(vec!["north", "south"]), coded(vec!["south", "north"])).gives(JOINED, "[[1,2],[2,1]]");
    }
}

#[test]
fn keys_that_are_one_real_stay_two_ints() {
    for ending in COLUMNAR {
        let signed = Int64Array::from(vec![40000000000000001, 40000000000000003]);
        let unsigned = UInt64Array::from(vec![40000000000000003, 40000000000000001]);
        keyed(ending, Arc::new(signed), Arc::new(unsigned)).gives(JOINED, "[[1,2],[2,1]]");
    }
}
