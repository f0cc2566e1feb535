//! Summaries, errors from `std`, and repeatability.

use crate::support::{Finish, Folder};
use crate::{assert_says, shop, table};

#[test]
fn doubts_about_a_fit_are_said() {
    let folder = Folder::with(&[("t.csv", &table("a,b,y", 12, |i| format!("{},{},{}", i, 2 * i, i % 3 % 2)))]);
    assert_says(&folder.trains("linear --label y"), &["std. error", "Warning: `a`, `b` are collinear"]);
    assert_says(&folder.trains("glm --label y --features a --set steps=1"), &["Warning: the fit did not converge"]);
}

#[test]
fn an_error_in_std_shows_no_source_and_leaves_the_old_file() {
    let folder = shop(24);
    folder.write("m.json", "old");
    let output = folder.rw("train svm --label size -o m.json --backend interp -O0").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "Error: the label has 3 classes, not two\n");
    assert_eq!((output.status.code(), &*folder.read("m.json")), (Some(1), "old"));
}

#[test]
fn names_and_values_stay_text() {
    let rows = table("\"a\"\"]\\{}\",<script>x</script>,if", 12, |i| {
        format!("{},<b>{}\u{1b},{}", i % 5, i % 2, i % 5 + 9 * (i % 2))
    });
    let folder = Folder::with(&[("sum (1).csv", &rows)]);
    let said = folder.trains("tree --label if --set depth=2 --test-fraction 0.2 -o m.json --report r.html");
    assert_says(&said, &["├─ <script>x</script> in {<b>0\\u001b}", "a\"]\\{} <= ", "Test\n  rows"]);
    let page = folder.read("r.html");
    assert_says(&page, &["&lt;script&gt;x", "<rect class=\"mark\"", "<circle"]);
    assert!(!page.contains("<script>x") && !page.contains("<b>"));
    assert_eq!(folder.predicts("m.json").0.lines().count(), 13);
    folder.rw("train glm --label if --set family=\")+x -O0").fails(1, &["there is no family"]);
}

#[test]
fn a_seed_gives_one_model_on_any_number_of_threads() {
    let rows =
        table("a,b,y", 70_000, |i| format!("{}.5,{},{}.{}", i * 7 % 101, i * i % 89, i * 7 % 101 + i % 13, i % 997));
    let folder = Folder::with(&[("t.csv", &rows)]);
    for model in ["forest --label y --set trees=2 --set depth=3 --test-fraction 0.2", "kmeans --set k=3 --set steps=3"]
    {
        let trained = |options: &str| {
            let said = folder.rw(&format!("train {model} --features a,b --backend llvm -o m.json {options}")).prints();
            (said, folder.read("m.json"))
        };
        let on_one = trained("--seed 1 --threads 1");
        assert_eq!(on_one, trained("--seed 1 --threads 3"), "{model}");
        assert_ne!(on_one.1, trained("--seed 2 --threads 3").1, "{model}");
    }
}
