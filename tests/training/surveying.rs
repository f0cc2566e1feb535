//! Keys, features and lost rows.

use crate::support::{Finish, Folder};
use crate::{assert_says, shop, table};

#[test]
fn the_readme_shows_what_its_command_prints() {
    let readme = include_str!("../../README.md");
    let (command, printed) = readme.split_once("$ rw train ").unwrap().1.split_once('\n').unwrap();
    let command = command.replace("examples/", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/"));
    assert_eq!(Folder::with(&[]).rw(&format!("train {command}")).prints(), printed.split_once("```").unwrap().0);
}

fn flights() -> Folder {
    let flights =
        table("year,tail,dest,delay", 24, |i| format!("{},N{},D{},{}", 2000 + i % 2, i % 8, i % 3, i * i % 13));
    let planes = table("tail,year,seats", 8, |i| format!("N{i},{},{}", 2000 + i % 2 + i / 7, 10 * i));
    let rules = table("year,rule", 20, |i| format!("{},{i}", 2000 + i % 2));
    Folder::with(&[
        ("flights.csv", &flights),
        ("planes.csv", &planes),
        ("rules.csv", &rules),
        ("ports.csv", "faa,alt\nD0,1\nD1,5\nD2,9\n"),
    ])
}

#[test]
fn a_shared_name_is_not_enough_for_a_key() {
    let folder = flights();
    let said = folder.trains("tree --label delay --set depth=1");
    let phrases = [
        "`planes` joins on `tail`: every row",
        "`rules` is left out: `year` is no key",
        "`ports` is left out",
        "`planes.year`",
    ];
    assert_says(&said, &phrases);
    folder.rw("train tree --label delay --tables flights,ports").fails(1, &["how to join `ports`", "--on"]);
    let said = folder.trains("tree --label delay --set depth=1 --on ports.faa=flights.dest");
    assert_says(&said, &["`ports` joins on `dest` = `faa`", "`alt`"]);
    folder.rw("train tree --label delay --on flights.dest=ports.alt").fails(2, &["`flights.dest` is string"]);
    folder.rw("train tree --label delay --on flights.dst=ports.faa").fails(2, &["did you mean `flights.dest`"]);
}

#[test]
fn the_label_is_never_part_of_a_key() {
    let trips = table("hour,port,x", 8, |i| format!("{},P{},{}", i % 4, i / 4, i % 3));
    let weather = table("hour,port,wind", 8, |i| format!("{},P{},{i}", i % 4, i / 4));
    let folder = Folder::with(&[("trips.csv", &trips), ("weather.csv", &weather)]);
    assert_says(
        &folder.trains("naive_bayes --label trips.port"),
        &["`weather` is left out: it has no key without `port`"],
    );
}

#[test]
fn rows_lost_and_added_in_a_snowflake_are_counted() {
    let orders = table("id,customer_id,x,y", 10, |i| {
        format!("{i},{},{},{}", i % 5, if i == 0 { String::new() } else { i.to_string() }, i * i)
    });
    let customers = "id,zip\n0,1\n1,1\n2,2\n3,3\n";
    let folder = Folder::with(&[
        ("orders.csv", &orders),
        ("customers.csv", customers),
        ("zips.csv", "zip,size\n1,5\n2,6\n3,8\n3,9\n"),
    ]);
    let phrases = [
        "`customers` joins on `customer_id` = `id`: 2 rows lost to dangling keys",
        "`zips` joins `customers` on `zip`: 2 rows added by repeated keys",
        "1 row lost to missing values: `x` 1",
        "that leaves 9 rows",
        "rows 9 ",
    ];
    assert_says(&folder.trains("linear --label y"), &phrases);
}

#[test]
fn default_features_leave_out_what_cannot_help() {
    let facts = table("n,code,rare,one,many,day,store,zone,y", 240, |i| {
        let rare = if i % 3 == 0 { i.to_string() } else { String::new() };
        format!("{i},c{i},{rare},1,m{},2024-01-{:02},{},{},{}", i / 2, 1 + i % 9, i % 2, i % 2 * 5, i % 9)
    });
    let folder = Folder::with(&[("facts.csv", &facts), ("stores.csv", "store,zone,area\n0,0,3\n1,5,4\n")]);
    let phrases = [
        "times, as days since 1970: `day`",
        "keys: `store`",
        "identifiers: `n`, `code`",
        "mostly missing: `rare`",
        "constant: `one`",
        "over 100 levels: `many`",
        "another table's column: `stores.zone`",
        "excluded: `zone`",
        "R² 1.000",
    ];
    assert_says(&folder.trains("linear --label y --exclude zone"), &phrases);
    folder.rw("train linear --label y --features rare,day").fails(1, &["66% of the rows", "`rare` is missing in 160"]);
}

#[test]
fn wrong_calls_say_what_would_be_right() {
    let folder = shop(24);
    for (arguments, status, words) in [
        ("linear", 2, "needs a label"),
        ("kmeans --label units", 2, "takes no label"),
        ("linear --label unit", 2, "did you mean `units`"),
        ("linear --label units --set depth=2", 2, "`ridge`, `lasso`, `degree`, `intercept`, `categorical`"),
        ("linear --label units --set ridge=1)+(1", 2, "it takes a number"),
        ("linear --label units --test-fraction 1", 2, "less than 1"),
        ("linear --label units --features units", 2, "is the label"),
        ("linear --label units --delimiter sails=;", 2, "`sails`"),
        ("pca --features size", 2, "not numbers"),
        ("linear --label size", 1, "predicts a number"),
    ] {
        folder.rw(&format!("train {arguments}")).fails(status, &[words]);
    }
}

#[test]
fn test_rows_beside_the_training_rows_are_not_joined() {
    let folder = Folder::with(&[
        ("train.csv", &table("id,age,y", 12, |i| format!("{i},{},{}", 3 * i, i % 5))),
        ("test.csv", &table("id,age", 6, |i| format!("{},{}", 12 + i, 6 * i))),
    ]);
    let phrases = ["`test` is left out: it has no column that `train` lacks", "numbers: `age`"];
    assert_says(&folder.trains("linear --label y"), &phrases);
}
