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

#[test]
fn each_class_has_standard_errors_unless_the_fit_has_no_end() {
    let folder = shop(24);
    assert_eq!(folder.trains("logistic --label size --features price").matches("std. error").count(), 2);
    assert_says(&folder.trains("glm --label late --features price,size --set ridge=1"), &["std. error"]);
    let folder = Folder::with(&[("t.csv", &table("a,y", 8, |i| format!("{i}.5,{}", i > 3)))]);
    let said = folder.trains("logistic --label y");
    assert_says(&said, &["the features give the label exactly"]);
    assert!(!said.contains("std. error") && !said.contains("collinear"), "{said}");
}

#[test]
fn a_number_that_is_not_finite_is_named() {
    let folder = Folder::with(&[("t.csv", "a,b,c,y\n1,1,p,2\nnan,2,q,3\n-inf,4,p,inf\n2,3,q,1\n")]);
    for (arguments, words) in [
        ("naive_bayes --label c --features a,b", "Error: `a` is `nan` or infinite in 2 rows\n"),
        ("kmeans --features a,b --set k=2", "Error: `a` is `nan` or infinite in 2 rows\n"),
        ("tree --label y --features a", "Error: `y` is `nan` or infinite in 1 row\n"),
    ] {
        let output = folder.rw(&format!("train {arguments}")).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stderr), &[words]);
        assert_eq!(output.status.code(), Some(1));
    }
    assert_says(&folder.trains("linear --label b --features a --null nan --null=-inf"), &["2 rows lost to missing"]);
}

#[test]
fn an_option_that_does_not_suit_the_features_is_refused() {
    let folder = shop(12);
    for (arguments, words) in [
        ("linear --label units --features price --set categorical=area", "`area`, which is not a feature"),
        ("tree --label price --set categorical=price", "classify=true"),
        ("kmeans --features price,area --set centres=[[1,2],[1,2,3]]", "a centre has 3 numbers"),
    ] {
        folder.rw(&format!("train {arguments} --backend interp -O0")).fails(2, &[words]);
    }
}
