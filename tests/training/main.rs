//! `rw train`, `rw predict` and the model file.

mod files;
mod fitting;
mod predicting;
#[allow(dead_code, reason = "each test binary uses a part of it")]
#[path = "../support/mod.rs"]
mod support;
mod surveying;

use support::{Finish, Folder};

const STORES: &str = "store,city,area\n0,Ayr,1\n1,Bath,5\n2,Ayr,2\n3,Bath,7\n";

/// A CSV file with a line for each number below `rows`.
fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// Sales in the four stores. `units` is nearly linear in `price`.
fn shop(rows: usize) -> Folder {
    let sales = table("sale_id,store,price,size,units,late", rows, |i| {
        let (price, size) = (i * 7 % 11, ["S", "M", "L"][i % 3]);
        format!("{},{},{price},{size},{}.{},{}", 900 - i as i64, i % 4, 2 * price + i % 4, i * i % 7, i * i % 5 == 1)
    });
    Folder::with(&[("sales.csv", &sales), ("stores.csv", STORES)])
}

impl Folder {
    fn trains(&self, arguments: &str) -> String {
        self.rw(&format!("train {arguments} --backend interp -O0")).prints()
    }

    /// The predictions as CSV, and the notes.
    fn predicts(&self, arguments: &str) -> (String, String) {
        let output = self.rw(&format!("predict {arguments} --format csv")).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{notes}");
        (String::from_utf8(output.stdout).unwrap(), notes)
    }
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "expected {phrase:?} in:\n{text}");
    }
}
