use serde_json::{Value, json};

use crate::support::{BACKENDS, Finish, Folder};

const TEXTS: [&str; 8] = ["a\"b'", "c\\", "*/ d /*", "e??/", "f\n#error", "g\0h", "é→%s", "$(i)`j`;"];

#[test]
fn names_and_strings_stay_text_in_generated_code() {
    let column = |text: &str| text.replace('\0', "");
    let header = TEXTS.map(|text| format!("\"{}\"", column(text).replace('"', "\"\""))).join(",");
    let field = |text| {
        format!("{0} = (sum(x[{1}] for x in données), concat({0}, données[0].s))", json!(text), json!(column(text)))
    };
    let program = format!("table données\n{{{}}}", TEXTS.map(field).join(", "));
    let table = format!("{header},s\n{}*/\n", "2,".repeat(TEXTS.len()));
    let folder = Folder::with(&[("*\"\\??\n.rw", &program), ("données.csv", &table)]);
    let expected: Value = TEXTS.into_iter().map(|text| (text, json!([2, format!("{text}*/")]))).collect();
    let parsed = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    for backend in BACKENDS {
        let rw = |arguments: &str| {
            let mut command = folder.rw(&format!("{arguments} --backend {backend}"));
            command.arg("*\"\\??\n.rw");
            command
        };
        assert_eq!(parsed(rw("run --format json").prints()), expected);
        for stem in ["-o", "a b", "$HOME;`c`", "@d", "e*\"\n"] {
            rw("compile").arg(format!("--output={stem}.so")).prints();
            assert_eq!(parsed(folder.rw("run --format json").arg(format!("./{stem}.so")).prints()), expected);
            folder.write("copy.h", &folder.read(&format!("{stem}.h")));
            folder.command("cc", "-std=c11 -Wall -Werror -fsyntax-only copy.h").prints();
        }
    }
}

/// Arrow's C interface, through which a library gets its tables, ends a name at NUL.
#[test]
fn a_column_with_nul_in_its_name_runs_but_cannot_reach_a_library() {
    let folder =
        Folder::with(&[("main.rw", "table t\nsum(x[\"a\\u0000b\"] for x in t)"), ("t.jsonl", r#"{"a\u0000b": 2}"#)]);
    for backend in BACKENDS {
        assert_eq!(folder.rw(&format!("run main.rw --backend {backend}")).prints(), "2\n");
    }
    folder.rw("compile main.rw -o out.so").prints();
    folder.rw("run out.so").fails(1, &["Null byte"]);
}
