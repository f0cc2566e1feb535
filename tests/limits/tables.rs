use serde_json::{Value, json};

use crate::joined;
use crate::support::{BACKENDS, Finish, Folder};

const COLUMNS: usize = 2000;
const TABLES: usize = 20;

fn result(folder: &Folder, backend: &str) -> Value {
    serde_json::from_str(&folder.rw(&format!("run main.rw --format json --backend {backend}")).prints()).unwrap()
}

/// Row `k` of `w` has `k + i` in column `ci`. `gaps` has one more row, whose cells are missing.
fn wide(program: &str) -> Folder {
    let header = joined(0..COLUMNS, ",", |column| format!("c{column}"));
    let rows = joined(0..3, "\n", |k| format!("{k},{}", joined(k..k + COLUMNS, ",", |cell| cell.to_string())));
    let full = format!("k,{header}\n{rows}\n");
    let gaps = format!("{full}3{}\n", ",".repeat(COLUMNS));
    let program = format!("table w; table gaps; table d\nlet F = [f for f in fields(w) if f != \"k\"]\n{program}");
    Folder::with(&[("main.rw", &program), ("w.csv", &full), ("gaps.csv", &gaps), ("d.csv", "k,z\n2,7\n")])
}

#[test]
fn each_column_of_a_wide_table_is_summarised() {
    let folder = wide("{f: (sum(x[f] for x in w), mean(x[f] for x in w), variance(x[f] for x in w)) for f in F}");
    assert_eq!(result(&folder, "llvm")["c1999"], json!([6000, 2000.0, 1.0]));
}

#[test]
fn a_descent_fits_all_columns_of_a_wide_table() {
    let folder = wide(
        "var theta = {f: 0.0 for f in F}
        for _ in range(2) {
          theta = {f: theta[f] - 1e-10 * sum((sum(theta[g] * x[g] for g in F) - x.k) * x[f] for x in w) for f in F}
        }
        theta",
    );
    let mut theta = vec![0.0; COLUMNS];
    for _ in 0..2 {
        let error = |k: usize| (0..COLUMNS).map(|at| theta[at] * (k + at) as f64).sum::<f64>() - k as f64;
        let errors = [0, 1, 2].map(error);
        for (at, weight) in theta.iter_mut().enumerate() {
            *weight -= 1e-10 * (0..3).map(|k| errors[k] * (k + at) as f64).sum::<f64>();
        }
    }
    assert!((result(&folder, "llvm")["c1999"].as_f64().unwrap() / theta[1999] - 1.0).abs() < 1e-9);
}

#[test]
fn whole_rows_of_a_wide_table_are_selected_filtered_and_joined() {
    for (program, rows) in [("select(w, F)", 3), ("drop_nulls(gaps)", 3), ("join(w, d)", 1)] {
        let folder = wide(program);
        for backend in BACKENDS {
            let table = result(&folder, backend);
            assert_eq!((table.as_array().unwrap().len(), &table[rows - 1]["c1999"]), (rows, &json!(2001)), "{program}");
        }
    }
}

#[test]
fn explain_names_a_loop_that_is_too_long_to_optimise() {
    let summary = wide("join(w, d)").rw("explain main.rw --format summary --assume-rows w=1000000").prints();
    assert!(summary.contains("budget of statements"), "{summary}");
}

#[test]
fn twenty_tables_join_as_a_star_a_chain_and_a_snowflake() {
    for branching in [TABLES, 1, 3] {
        let declared = joined(0..TABLES, "\n", |table| format!("table t{table}"));
        let (tables, last) = (joined(0..TABLES, ", ", |table| format!("t{table}")), TABLES - 1);
        let folder = Folder::with(&[]);
        for table in 0..TABLES {
            let children = (branching * table + 1..=branching * (table + 1)).filter(|&child| child < TABLES);
            let keys: Vec<_> = std::iter::once(table).chain(children).map(|key| format!("k{key},")).collect();
            let rows = joined(1..4, "\n", |key| format!("{}{key}", format!("{key},").repeat(keys.len())));
            folder.write(&format!("t{table}.csv"), &format!("{}v{table}\n{rows}\n", keys.concat()));
        }
        let program = format!(
            "{declared}\nlet Q = join({tables})\nvar w = 0.0
            for _ in range(2) {{ w -= sum((w * x.v{last} - x.v0) * x.v{last} for x in Q) / 28 }}
            (sum(x.v0 * x.v7 * x.v{last} for x in Q), sum({{x.k3: x.v{last}}} for x in Q), w)"
        );
        folder.write("main.rw", &program);
        assert_eq!(result(&folder, "llvm"), json!([36, {"1": 1, "2": 2, "3": 3}, 0.75]));
    }
}
