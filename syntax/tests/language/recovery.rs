//! A run reports each fault once, and nothing that only follows from another.

use crate::world::World;

/// Checks the line that each error points at.
#[track_caller]
fn faults(program: &str, lines: &[usize]) {
    let world = World::default().file("broken.rw", "let = 1\nlet = 2");
    let errors = world.run(program).expect_err(program);
    let line = |place: &str| place.split(':').next().unwrap().parse().unwrap();
    let places = errors.split("Error: ").skip(1).map(|error| line(error.split_once(".rw:").unwrap().1));
    assert_eq!(places.collect::<Vec<usize>>(), lines, "{errors}");
}

#[test]
fn each_faulty_statement_is_reported() {
    faults("let a = 1 2\nlet b = 3\nlet c = 2 ^ 3 ^ 4\nlet d = 'x\nlet e = 99999999999999999999\nb", &[1, 3, 4, 5]);
    faults("fn f(x) {\n  let = 1\n  for i in x {\n    1 1\n  }\n  x +\n}\nf(1 1)", &[2, 4, 7, 8]);
    faults("let a = '\\q (' \nlet b = 1 1", &[1, 2]);
    faults("use \"broken.rw\"\nbroken.f(1)", &[1, 2]);
}

#[test]
fn an_unclosed_string_is_not_blamed_on_its_brackets() {
    World::default().fails("len(\"a)\nlen(\"b\")", "string is never closed");
}

#[test]
fn independent_type_errors_are_all_reported() {
    faults("table t\nlet a = 1 + \"a\"\nlet b = sum(x.nane for x in t)\nlet c = 2\nsqr(c)", &[2, 3, 5]);
    faults("{a = one,\n b = [two,\n three],\n c = max(four,\n five *\n six)}", &[1, 2, 3, 4, 5, 6]);
    faults("table t\nvar n = 0\nfor x in t {\n  n += x.aa\n  let y = x.bb\n}\nn + other", &[4, 5, 7]);
}

#[test]
fn the_uses_of_a_faulty_name_are_not() {
    faults("let (a, b) = oops\nlet c = a + 1\nfn f() = b\nvar d = c\nd += 1\n[f(), d, c.x]", &[1]);
    faults("table absent\nlet n = len(absent)\nsum(x.a for x in absent) / n", &[1]);
    faults("for i in range(3) { total = i }\ntotal", &[1]);
    faults("let a = oops\nlet a = 1\na + \"x\"", &[1, 3]);
}

#[test]
fn one_fault_is_reported_once() {
    faults("let total = 1\nlet a = totl\nlet b = totl\ntotl", &[2]);
    faults("fn f(x) = x * \"a\"\nlet a = f(1)\nf(2.5)", &[1]);
}

#[test]
fn code_that_is_ruled_out_is_still_not_type_checked() {
    faults("if false then [oops,\n 1 + \"a\"] else 1", &[1]);
}

#[test]
fn there_are_at_most_ten() {
    let first_ten: Vec<_> = (1..=10).collect();
    faults(&"1 1\n".repeat(50), &first_ten);
    faults(&((0..50).map(|n| format!("let a = oops{n}\n")).collect::<String>() + "1"), &first_ten);
}

#[test]
fn a_stray_or_lost_word_is_one_error() {
    let program = "table t \n fn f ( a , b = 1 ) { \n var s = 0 \n for x in a { if x . k > b { s += x . a } else { s = 0 } } \n \
                   s \n } \n let r = { n = f ( t ) , m = [ x . b for x in t if x . k == 1 ] } \n r";
    let words: Vec<_> = program.split(' ').collect();
    for position in 0..words.len() {
        for stray in ["", "=", ":", "}", "'", "^", "if", "do {}"] {
            let mut changed = words.clone();
            changed[position] = stray;
            let text = changed.join(" ");
            let errors = rw_syntax::parse(Default::default(), &text).err().unwrap_or_default();
            assert!(errors.len() <= 1, "{text}\n{errors:#?}");
        }
    }
}
