use crate::{BACKENDS, Finish, Folder};

const JOIN: &str = "table sales\ntable stores\nlet Q = join(sales, stores)\n\
    {rows = len(Q), total = sum(x.units * x.area for x in Q), by_city = sum({x.city: x.units} for x in Q)}";

fn rows(header: &str, count: i64, row: impl Fn(i64) -> String) -> String {
    (0..count).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

#[test]
fn a_library_compiled_on_small_unique_keys_is_right_on_large_repeated_ones() {
    // Some keys lie in the range that was seen, and some need more than 32 bits, on either side.
    let key = |at: i64| (at % 700 - 350) * if at % 7 < 3 { 1 } else { 10_000_000_019 };
    let folder = Folder::with(&[
        ("main.rw", JOIN),
        ("small/sales.csv", "store,units\n1,5\n2,6\n3,7\n"),
        ("small/stores.csv", "store,area,city\n1,10,a\n2,20,b\n3,30,c\n"),
        ("large/sales.csv", &rows("units,store", 60_000, |at| format!("{},{}", at % 11 + (1 << 33), key(at)))),
        ("large/stores.csv", &rows("city,store,area", 1500, |at| format!("c{},{},{}", at % 40, key(at % 600), at % 9))),
        ("empty/sales.csv", "store,units\n"),
        ("empty/stores.csv", "store,area,city\n"),
    ]);
    // Each of the first 300 keys is in three stores, each of the next 300 in two, and the rest dangle.
    let pairs: i64 = (0..60_000).map(|at| [3, 2, 0][at % 700 / 300]).sum();
    let expected = folder.rw("run main.rw --data large --format json").prints();
    assert!(expected.starts_with(&format!("{{\"rows\":{pairs},")), "{expected}");
    for backend in BACKENDS {
        folder.rw(&format!("compile main.rw --data small --backend {backend} -o out.so")).prints();
        let run = |data| folder.rw(&format!("run out.so --data {data} --format json")).prints();
        assert_eq!(run("small"), "{\"rows\":3,\"total\":380,\"by_city\":{\"a\":5,\"b\":6,\"c\":7}}\n");
        assert_eq!(run("large"), expected);
        assert_eq!(run("empty"), "{\"rows\":0,\"total\":0,\"by_city\":{}}\n");
    }
}

#[test]
fn every_type_of_column_and_format_gives_what_the_program_does() {
    let program = "table t { b: bool?, i: int?, r: real?, s: string?, d: date, w: timestamp }\n\
        {rows = t, rounded = [round(x.r ?? 0.0) for x in t], solved = solve([[2.0]], [1.0 * len(t)])}";
    let table = "b,i,r,s,d,w\ntrue,-4,2.5,é,2013-01-31,2013-01-31 05:00:00\n,,,,1969-12-31,1969-01-01 00:00:01\n";
    let folder = Folder::with(&[("main.rw", program), ("data/t.csv", table)]);
    for backend in BACKENDS {
        folder.rw(&format!("compile main.rw --portable --backend {backend} -o out.so")).prints();
        for format in ["table", "json", "csv"] {
            let run = |what| folder.rw(&format!("run {what} --data data --format {format}")).prints();
            assert_eq!(run("out.so"), run("main.rw"));
        }
    }
}

#[test]
fn faults_in_the_data_and_in_the_call_are_named() {
    let folder = Folder::with(&[
        ("main.rw", "table t\nparam n = 1\nsum(n // x.units for x in t)"),
        ("t.csv", "units,other\n1,a\n"),
        ("missing/t.csv", "units,other\n1,a\n,b\n"),
        ("renamed/t.csv", "amount\n1\n"),
        ("zero/t.csv", "units\n0\n"),
        ("own.h", "int mine;\n"),
    ]);
    folder.rw("compile main.rw --set n=12 -o out.so").prints();
    assert_eq!(folder.rw("run out.so").prints(), "12\n");
    folder.rw("run out.so --data missing").fails(1, &["`units`", "missing"]);
    folder.rw("run out.so --data renamed").fails(1, &["`units`"]);
    folder.rw("run out.so --data zero").fails(1, &["main.rw:3:", "divided by zero"]);
    folder.rw("run out.so --set n=2").fails(2, &["--set", "rw compile"]);
    folder.rw("run out.so --table u=t.csv").fails(2, &["`u`"]);
    folder.rw("compile main.rw --backend interp -o out.so").fails(2, &["--backend llvm"]);
    folder.rw("compile main.rw --data nowhere -o out.so").fails(1, &["nowhere"]);
    folder.rw("compile main.rw -o libown.so").fails(2, &["own.h"]);
    assert_eq!(folder.read("own.h"), "int mine;\n");

    folder.command("cc", "-shared -x c own.h -o foreign.so").prints();
    folder.rw("run foreign.so").fails(2, &["not made by rw"]);
}

#[test]
fn source_is_llvm_ir_or_c_that_compiles() {
    let folder = Folder::with(&[("main.rw", "table t { price: real }\nsum(exp(x.price) for x in t)")]);
    folder.rw("compile main.rw --emit source -o out.ll").prints();
    assert!(folder.read("out.ll").contains("define i64 @rw_main("));
    folder.rw("compile main.rw --emit source --backend c -o out.c").prints();
    folder.command("cc", "-std=c11 -Wall -Wextra -Werror -c out.c").prints();
}

#[test]
fn names_and_strings_stay_text() {
    let (column, text) = ("*/ #error x /* ??/", r#"\"); ??/ é %s \\ \n"#);
    let program = format!("table t\n[{{\"{column}\" = x[\"{column}\"], s = \"{text}\"}} for x in t]");
    let folder = Folder::with(&[("main.rw", &program), ("t.csv", &format!("{column}\n7\n"))]);
    let output = "-lib 1;$(x)*.so";
    for backend in BACKENDS {
        let mut compile = folder.rw(&format!("compile main.rw --backend {backend}"));
        compile.arg(format!("--output={output}")).env("CC", "cc -Wall -Wextra -Werror").prints();
        let found = folder.rw("run --format json --").arg(output).prints();
        assert_eq!(found, folder.rw("run main.rw --format json").prints());
        assert!(folder.read("-lib 1;$(x)*.h").contains("program__lib_1___x___run("));
    }
}
