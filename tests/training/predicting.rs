//! `rw predict`.

use crate::support::{Finish, Folder};
use crate::{STORES, assert_says, shop, table};

/// The last column of some CSV, without its header.
fn last_column(text: &str) -> Vec<&str> {
    text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap()).collect()
}

#[test]
fn every_stored_model_predicts_as_it_does_in_a_program() {
    const MIXED: &str = "price,size,area";
    let (predict, last_chance) = ("predict(model, x)", "probabilities(model, x)[1]");
    let folder = shop(24);
    for (module, features, label, option, last) in [
        ("linear", MIXED, "units", "degree=2", predict),
        ("linear", "size", "units", "", predict),
        ("glm", "price,area", "late", "steps=2", predict),
        ("logistic", MIXED, "late", "steps=2", last_chance),
        ("svm", MIXED, "late", "steps=2", "margin(model, x)"),
        ("tree", MIXED, "units", "depth=2", predict),
        ("boost", "price,area", "size", "trees=2", "probabilities(model, x)[2]"),
        ("naive_bayes", MIXED, "late", "", last_chance),
        ("kmeans", "price,area", "", "centres=[[1,1],[9,5]]", predict),
        ("pca", "price,area", "", "", "predict(model, x)[1]"),
        ("chow_liu", "size,city,late", "", "", predict),
    ] {
        let flag = |flag, value: &str| if value.is_empty() { String::new() } else { format!("--{flag} {value}") };
        folder.trains(&format!(
            "{module} --features {features} {} {} -o m.json",
            flag("label", label),
            flag("set", option)
        ));
        let label = if label.is_empty() { String::new() } else { format!("{label:?},") };
        let features: Vec<_> = features.split(',').collect();
        let program = format!(
            "use std.{module}\ntable sales\ntable stores\nlet Q = join(sales, stores)
             let model = {module}.fit(Q, {features:?}, {label} {option})\n[{module}.{last} for x in Q]"
        );
        folder.write("p.rw", &program);
        let expected = folder.rw("run p.rw --backend interp -O0 --format csv").prints();
        let (predicted, notes) = folder.predicts("m.json --backend interp -O0");
        assert_eq!((last_column(&predicted), &*notes), (last_column(&expected), ""), "{module}");
    }
}

#[test]
fn models_that_draw_reproduce_their_training_error() {
    let folder = shop(24);
    let sales = folder.read("sales.csv");
    let actual = sales.lines().skip(1).map(|line| line.split(',').nth(4).unwrap().parse::<f64>().unwrap());
    for model in ["forest --set trees=2 --set depth=2", "fm --set steps=2"] {
        folder.trains(&format!("{model} --label units -o m.json"));
        let predicted = folder.predicts("m.json --backend llvm").0;
        let errors = last_column(&predicted)
            .into_iter()
            .zip(actual.clone())
            .map(|(own, y)| (own.parse::<f64>().unwrap() - y).powi(2));
        let file: serde_json::Value = serde_json::from_str(&folder.read("m.json")).unwrap();
        assert!(
            ((errors.sum::<f64>() / 24.0).sqrt() - file["model"]["rmse"].as_f64().unwrap()).abs() < 1e-12,
            "{model}"
        );
    }
}

#[test]
fn each_fact_gets_one_row_and_what_is_unknown_is_counted() {
    let folder = shop(24);
    folder.trains("linear --label units --features price,size,area -o m.json");
    folder.write("new/sales.csv", "size,price,store,sale_id\nS,2.5,3,7\nXL,1,0,5\nM,,9,6\nS,2.5,,4\n");
    folder.write("new/stores.csv", STORES);
    let before = folder.predicts("m.json --data new").0;
    folder.write("new/stores.csv", &format!("{STORES}3,Ayr,100\n"));
    let (rows, notes) = folder.predicts("m.json --data new");
    assert_eq!(rows, before);
    let keys: Vec<_> = rows.lines().map(|line| line.rsplit_once(',').unwrap().0).collect();
    assert_eq!(keys, ["sale_id,store", "7,3", "5,0", "6,9", "4,"]);
    let phrases = [
        "in 2 rows, the key `store` has no match",
        "in 1 row, the key `store` has several matches",
        "in 1 row, `price` is missing, and counts as the training mean",
        "in 1 row, `size` has a level that training did not see",
    ];
    assert_says(&notes, &phrases);

    folder.write("new/sales.csv", "size,price,store\n");
    assert_eq!(folder.predicts("m.json --data new").0, "store,prediction\n");
    folder.write("new/sales.csv", "size,store\nS,1\n");
    folder.rw("predict m.json --data new").fails(1, &["`sales` lacks `price`"]);
    folder.write("new/sales.csv", "size,price,store\nS,cheap,1\n");
    folder.rw("predict m.json --data new").fails(1, &["sales.csv", "price", "cheap"]);
}

#[test]
fn a_code_stays_text_where_it_looks_like_a_number() {
    let folder = Folder::with(&[
        ("t.csv", &table("zip,y", 6, |i| ["0315,1", "2000,5"][i % 2].into())),
        ("new/t.csv", "zip\n2000\n"),
    ]);
    folder.trains("tree --label y -o m.json");
    assert_eq!(folder.predicts("m.json --data new"), ("row,prediction\n1,5.0\n".into(), String::new()));
}

#[test]
fn a_number_that_the_model_cannot_take_is_missing_and_counted() {
    let folder = shop(24);
    folder.write("new/sales.csv", "price,other\n,1\nnan,1\ninf,1\n");
    for (model, alike, note) in [
        ("logistic --label late", 3, "in 2 rows, `price` is `nan` or infinite, and counts as the training mean"),
        ("tree --label units --set depth=1", 2, "in 1 row, `price` is `nan`, and goes the way"),
    ] {
        folder.trains(&format!("{model} --features price -o m.json"));
        let (rows, notes) = folder.predicts("m.json --data new --backend llvm");
        let values = last_column(&rows);
        assert_eq!(values[..alike], vec![values[0]; alike]);
        assert_says(&notes, &[note, "in 1 row, `price` is missing"]);
    }
}
