//! The page of `rw explain --format html`, in a browser.

mod browser;

use std::fs;
use std::process::Command;

use browser::Visit;

const HOSTILE: &str = "</script><b>";
const DESCENT: &str = r#"
table sales
table stores
table items
let Q = join(sales, stores, items)
let F = ["area", "price"]
var theta = {f: 0.0 for f in F}
for _ in range(50) {
  theta = {f: theta[f] - 0.001 * sum((sum(theta[g] * x[g] for g in F) - x.units) * x[f] for x in Q) for f in F}
}
theta"#;

/// Explains a program over three tables, in which `rename` changes the names of the file and of the columns.
fn explain(program: &str, rename: impl Fn(&str) -> String, arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let sales: String = (0..3000).map(|row| format!("{},{},{}\n", row % 2, row % 3, row % 7)).collect();
    let files = [
        ("main.rw", program),
        ("sales.csv", &format!("shop,item,units\n{sales}")),
        ("stores.csv", "shop,area\n0,1.5\n1,2.5\n"),
        ("items.csv", "item,price\n0,1.0\n1,2.0\n2,0.5\n"),
    ];
    for (name, text) in files {
        fs::write(folder.path().join(rename(name)), rename(text)).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_rw"));
    command.current_dir(&folder).env("XDG_CACHE_HOME", folder.path());
    let output = command.args(["explain", &rename("main.rw")]).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn page(program: &str) -> String {
    explain(program, str::to_owned, "--format html")
}

#[test]
fn buttons_and_arrow_keys_walk_through_the_steps() {
    Visit::to(&page(DESCENT)).passes("stepperWalks()");
}

#[test]
fn the_list_the_chart_and_the_address_choose_a_step() {
    let page = page(DESCENT);
    Visit::to(&page).passes("linksChooseSteps()");
    Visit { fragment: "#step-3", ..Visit::to(&page) }.passes("addressChoosesStep('step-3')");
}

#[test]
fn it_shows_the_steps_of_the_json_and_the_join_tree() {
    let json = explain(DESCENT, str::to_owned, "--format json");
    Visit::to(&page(DESCENT)).passes(&format!("[agreesWith({json}), pictureShows(['items', 'sales', 'stores'])]"));
}

#[test]
fn it_fits_a_narrow_window() {
    let page = explain(DESCENT, str::to_owned, "--format html --analyze");
    Visit { width: 500, ..Visit::to(&page) }.passes("fitsItsWindow()");
}

#[test]
fn hostile_names_stay_text() {
    let rename = |text: &str| {
        text.replace("shop", HOSTILE).replace("area", &format!("{HOSTILE}{{{{ 1 }}}}")).replace("main.rw", "<b>&lt;.rw")
    };
    for backend in ["llvm", "c"] {
        let page = explain(DESCENT, rename, &format!("--format html --analyze --backend {backend}"));
        let places = "['.join text', '.sides', '#plan pre']";
        let check = format!(
            "[staysText('{}', {places}), staysText('<b>&lt;.rw', ['h1', 'title'])]",
            HOSTILE.replace('/', "\\/")
        );
        Visit::to(&page).passes(&check);
    }
}

#[test]
fn measurements_show_only_if_they_were_taken() {
    let measured = explain(DESCENT, str::to_owned, "--format html --analyze");
    Visit::to(&measured).passes("same('rows', all('#measured td').some((cell) => cell.textContent === '3000'), true)");
    Visit::to(&page("1"))
        .passes("same('sections', all('section').map((part) => part.id), ['summary', 'plan', 'code'])");
}
