//! The model file.

use rw_models::Model;

use crate::support::{Finish, Folder};
use crate::{assert_says, shop, table};

const LINEAR: &str = include_str!("version-1/linear.json");
const TREE: &str = include_str!("version-1/tree.json");

#[test]
fn files_of_version_1_still_predict() {
    let folder = Folder::with(&[("t.csv", "x,c\n1,a\n4,b\n"), ("linear.json", LINEAR), ("tree.json", TREE)]);
    assert_eq!(folder.predicts("linear.json").0, include_str!("version-1/linear.csv"));
    assert_eq!(folder.predicts("tree.json").0, include_str!("version-1/tree.csv"));
}

#[test]
fn a_file_reads_back_exactly_however_it_is_laid_out() {
    assert_says(LINEAR, &["\"nan\""]);
    assert_says(TREE, &["\"inf\""]);
    for text in [LINEAR, TREE] {
        let indented = format!("\u{feff}{:#}\r\n", serde_json::from_str::<serde_json::Value>(text).unwrap());
        let mut written = Vec::new();
        Model::read(indented.as_bytes(), "m").unwrap().write(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), text);
    }
}

#[test]
fn no_cut_or_changed_byte_changes_a_model_unseen() {
    let whole = TREE.trim_end().as_bytes();
    for at in 0..whole.len() {
        assert!(Model::read(&whole[..at], "m").is_err());
        let mut changed = whole.to_vec();
        changed[at] ^= 1;
        // The last digit of a real may change, and still name the same real.
        if let Ok(model) = Model::read(&changed, "m") {
            let mut written = Vec::new();
            model.write(&mut written).unwrap();
            assert_eq!(written, TREE.as_bytes());
        }
    }
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    let folder = Folder::with(&[]);
    for (text, words) in [
        (&LINEAR[..200], "is damaged"),
        (&LINEAR.replace("\"rows\":", "\"rows\":1"), "has changed since it was written"),
        (&LINEAR.replace("\"version\":1", "\"version\":2"), "format version 2"),
        ("{\"weights\": [1]}", "is not an rw model"),
        ("a,b\n", "is not an rw model"),
    ] {
        folder.write("m.json", text);
        folder.rw("predict m.json").fails(1, &["m.json", words]);
    }
    folder.rw("predict absent.json").fails(2, &["cannot read the model"]);
}

#[test]
fn a_compressed_file_opens() {
    let folder = shop(12);
    folder.trains("linear --label units --features price -o m.json.gz");
    assert_eq!(folder.predicts("m.json.gz").0.lines().count(), 13);
}

#[test]
fn a_forest_may_be_larger_than_any_program() {
    let folder = Folder::with(&[(
        "t.csv",
        &table("a,b,y", 2000, |i| format!("{},{},{}", i % 41, i % 53, i % 41 * 53 + i % 53)),
    )]);
    folder.rw("train forest --label y --set share=1 --backend llvm -o m.json").prints();
    assert!(folder.read("m.json").len() > 4 << 20);
    folder.write("t.csv", "a,b\n20,25\n");
    let predicted = folder.predicts("m.json --backend llvm").0;
    let predicted: f64 = predicted.trim_end().rsplit(',').next().unwrap().parse().unwrap();
    assert!((predicted - 1085.0).abs() < 10.0, "{predicted}");
}

#[test]
fn no_output_replaces_a_table_or_the_model() {
    let folder = shop(12);
    folder.trains("linear --label units -o m.json");
    let contents = || ["m.json", "sales.csv", "stores.csv"].map(|name| folder.read(name));
    let before = contents();
    for (command, words) in [
        ("predict m.json -o ./sales.csv", "would replace the table `sales`"),
        ("predict m.json -o m.json", "would replace the model"),
        ("train linear --label units --report stores.csv", "would replace the table `stores`"),
        ("train linear --label units -o new --report ./new", "would replace the model"),
    ] {
        folder.rw(&format!("{command} --backend interp -O0")).fails(2, &[words]);
    }
    assert_eq!(contents(), before);
}
