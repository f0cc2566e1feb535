use crate::{BACKENDS, Finish, Folder};

const STRICT: &str = "-std=c11 -Wall -Wextra -Wpedantic -Werror";
const REVENUE: &str = "north: 8.00\nsouth: 10.00\n{\"total\":18.0,\"by_store\":{\"north\":8.0,\"south\":10.0}}\n";

fn example() -> Folder {
    Folder::with(&[
        ("revenue.rw", include_str!("../../examples/c_library/revenue.rw")),
        ("main.c", include_str!("../../examples/c_library/main.c")),
    ])
}

#[test]
fn the_example_links_a_library_that_needs_no_compiler() {
    let folder = example();
    for backend in BACKENDS {
        folder.rw(&format!("compile revenue.rw --backend {backend} -o librevenue.so")).prints();
        folder.command("cc", &format!("{STRICT} main.c -I. -L. -lrevenue -Wl,-rpath,$ORIGIN -o revenue")).prints();
        assert_eq!(folder.command(folder.path("revenue"), "").prints(), REVENUE);

        let dynamic = folder.command("readelf", "--dynamic librevenue.so").prints();
        let needed: Vec<_> = dynamic.lines().filter(|line| line.contains("NEEDED")).collect();
        let system = ["[libc.", "[libm.", "[libgcc_s.", "[libpthread.", "[libdl.", "[ld-linux"];
        assert!(
            !needed.is_empty() && needed.iter().all(|line| system.iter().any(|name| line.contains(name))),
            "{dynamic}"
        );
    }
}

#[test]
fn two_objects_link_into_one_program() {
    let folder = example();
    folder.rw("compile revenue.rw --emit object --backend c -o revenue.o").prints();
    folder.rw("compile revenue.rw --emit object -o other.o").prints();
    folder
        .command("cc", &format!("{STRICT} -include other.h main.c revenue.o other.o -lm -lpthread -ldl -o revenue"))
        .prints();
    assert_eq!(folder.command(folder.path("revenue"), "").prints(), REVENUE);
}

#[test]
fn any_layout_that_fits_is_read_and_any_other_is_an_error() {
    let program = "table t { s: string, n: int, r: real?, b: bool }\n\
        {rows = t, kinds = (@some(nan), @none, {(1, 2): date(\"2013-01-31\")}, set([3]))}";
    let folder = Folder::with(&[("layouts.rw", program), ("main.c", include_str!("layouts.c"))]);
    folder.rw("compile layouts.rw -o liblayouts.so").prints();
    folder.command("cc", &format!("{STRICT} -fsanitize=address main.c ./liblayouts.so -o layouts")).prints();
    let rows = "[{s: b, n: 2, r: null, b: true}, {s: cc, n: 3, r: 30.0, b: false}]";
    let expected = [
        &format!("sliced: {rows}"),
        "kinds: [{some: nan}, {none: null}, {[1, 2]: 2013-01-31}, [3]]",
        &format!("dictionary: {rows}"),
        &format!("views: {rows}"),
        &format!("in place: {rows}"),
        "too large: column `n` of table `t` has a value too large for the type int",
        "mistyped: column `n` of table `t` was compiled as int, but has the Arrow type Float64",
        "missing: column `n` of table `t` was compiled as required, but 1 of its 2 values are missing; \
            declare it as `int?` in the program, and compile that again",
        "short: column `n` of table `t` is shorter than its table",
        "absent: column `n` of table `t` is absent",
        "null row: table `t` has a row that is null as a whole",
        "released: table `t` has been released",
        "no tables: table `t` is not given",
    ];
    // The runtime's threads may still be ending when the program does.
    let output = folder.command(folder.path("layouts"), "").env("ASAN_OPTIONS", "detect_leaks=0").prints();
    assert_eq!(output.lines().collect::<Vec<_>>(), expected);
}
