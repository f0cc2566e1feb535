use rw_driver::{Backend, Options, run};

use crate::{BACKENDS, Folder, csv, source};

const ZERO: &str = "an int is divided by zero";

fn small() -> Folder {
    let t = "k,a,b,s,o\n1,5,1,x,\n2,6,2,y,3\n2,7,0,z,4\n3,8,4,y,\n";
    Folder::with(&[("t", t), ("u", "k,c\n3,1\n1,2\n2,0\n")])
}

/// Checks the first line of an error, and that the whole is the same in each mode.
#[track_caller]
fn fails_in(folder: &Folder, modes: &[(Backend, bool, usize)], program: &str, title: &str) {
    let error = |&(backend, rewrite, threads): &(Backend, bool, usize)| {
        let options = Options { rewrite, ..folder.options(backend, threads) };
        run(&source(&format!("table t\ntable u\n{program}")), &options).unwrap_err().to_string()
    };
    let first = error(&modes[0]);
    assert_eq!(first.lines().next(), Some(&*format!("Error: {title}")), "{program}");
    modes[1..].iter().for_each(|mode| assert_eq!(error(mode), first, "{mode:?}"));
}

#[track_caller]
fn fails(program: &str, title: &str) {
    let modes = BACKENDS.map(|backend| [(backend, true, 2), (backend, false, 1)]).concat();
    fails_in(&small(), &modes, program, title);
}

#[test]
fn a_row_is_found_through_whatever_copies_it() {
    for program in [
        "sum(r.a // r.b for r in t)",
        "let kept = [r for r in t if r.a > 5]; sum(r.a // r.b for r in kept)",
        "[r.a // r.b for r in sort(t, by = r => -r.a)]",
        "[r.a // r.b for r in take([r for r in t if r.k > 1], 2)]",
        "var x = 0; for r in t { x += r.a % r.b }; x",
        "t[2].a // t[2].b",
    ] {
        fails(program, &format!("{ZERO}, in row 3 of `t` (a = 7, b = 0)"));
    }
}

#[test]
fn a_join_has_a_row_in_each_table() {
    for program in [
        "sum(x.a // x.c for x in join(t, u))",
        "sum(r.a // v.c for r in t for v in u if r.k == v.k)",
        "[x.a // (x.c ?? 1) for x in left_join(t, u, on = [\"k\"])]",
    ] {
        fails(program, &format!("{ZERO}, in row 2 of `t` (a = 6), in row 3 of `u` (c = 0)"));
    }
    let itself = "sum(1 // (r.a - v.a - 3) for r in t for v in t)";
    fails(itself, &format!("{ZERO}, in row 4 of `t` (a = 8), in row 1 of `t` (a = 5)"));
}

#[test]
fn a_row_that_a_left_join_lacks_is_not_named() {
    let program = "[x.a // (x.c ?? 0) for x in left_join(t, [v for v in u if v.k > 1], on = [\"k\"])]";
    fails(program, &format!("{ZERO}, in row 1 of `t` (a = 5)"));
}

#[test]
fn a_group_has_its_key() {
    let by_row = "{k: sum(r.a // r.b for r in rows) for k, rows in items(group(t, r => r.s))}";
    fails(by_row, &format!("{ZERO}, at the key \"z\", in row 3 of `t` (a = 7, b = 0)"));
    let whole = "[1 // (len(rows) - 1) for _, rows in items(group(t, r => (r.k, r.o)))]";
    fails(whole, &format!("{ZERO}, at the key (1, null)"));
}

#[test]
fn other_loops_have_positions_and_steps() {
    let nested = "sum(100 // (i * 10 + j - 23) for i in range(5) for j in range(4))";
    fails(nested, &format!("{ZERO}, at position 2, at position 3"));
    fails("var x = 100; for i in range(10) { x = x // (5 - i) }; x", &format!("{ZERO}, at step 5"));
    let overflow = "int overflow: the result does not fit in 64 bits, at step 62";
    fails("var x = 1; while x > 0 { x = x * 2 }; x", overflow);
    let both = "var x = 4; while x > 0 { var y = 0; while y < 3 { y += 1 + 1 // (x + y - 2) // 9 }; x -= y - 2 }; x";
    fails(both, &format!("{ZERO}, at step 2, at step 0"));
    fails("1 // 0", ZERO);
}

#[test]
fn each_kind_of_fault_is_traced() {
    let overflow = "int overflow: the result does not fit in 64 bits, in row 3 of `t` (a = 7)";
    fails("[9223372036854775801 + r.a for r in t]", overflow);
    fails("[-9223372036854775802 - r.a for r in t]", overflow);
    fails("[r.a ** 23 for r in t]", overflow);
    fails("[int(r.a * 1.4e18) for r in t]", overflow);
    fails("[2 ** (r.b - 1) for r in t]", "an int is raised to a negative power, in row 3 of `t` (b = 0)");
    fails("[[1, 2, 3][r.b] for r in t]", "index 4 is out of range for a list of 3 elements, in row 4 of `t` (b = 4)");
    fails("[int(1 / r.b) for r in t]", "inf cannot be turned into an int, in row 3 of `t` (b = 0)");
    fails("{r.k: r.a for r in t}", "a key is repeated in this dictionary, in row 3 of `t` (k = 2)");
    let deviation = "a standard deviation must be at least 0, but this is -1, in row 3 of `t` (b = 0)";
    fails("sum(normal(0, r.b - 1) for r in t)", deviation);
}

#[test]
fn names_and_values_stay_text() {
    let folder = Folder::with(&[("t", "{} a\u{1b},o\n\"e\u{1b}[2J\n{}\",\nx,1\n"), ("u", "k\n1\n")]);
    let program = "sum(len(r[f]) // (r.o ?? 0) for r in t for f in [fields(t)[0]])";
    let title = format!(r#"{ZERO}, in row 1 of `t` ("{{}} a\u{{1b}}" = "e\u{{1b}}[2J\n{{}}", o = null)"#);
    fails_in(&folder, &[(Backend::Auto, true, 1)], program, &title);
}

#[test]
fn large_tables_give_their_first_such_row() {
    let t = csv("k,a,b", 100_000, |row| format!("{},{row},{}", row % 500, i32::from(row != 60_000 && row != 90_001)));
    let u = csv("k,c", 500, |row| format!("{},{}", 499 - row, i32::from(row != 17 && row != 400)));
    let folder = Folder::with(&[("t", &t), ("u", &u)]);
    let modes = [(Backend::Llvm, true, 1), (Backend::Llvm, false, 4), (Backend::C, true, 4)];
    let row = "in row 60001 of `t` (a = 60000, b = 0)";
    fails_in(&folder, &modes, "sum(r.a // r.b for r in [r for r in t if r.a > 5])", &format!("{ZERO}, {row}"));
    let grouped = "[sum(r.a // r.b for r in rows) for _, rows in items(group(t, r => r.k))]";
    fails_in(&folder, &modes, grouped, &format!("{ZERO}, at the key 0, {row}"));
    let rows = "in row 100 of `t` (a = 99), in row 401 of `u` (c = 0)";
    fails_in(&folder, &modes, "sum(x.a // x.c for x in join(t, u))", &format!("{ZERO}, {rows}"));
}
