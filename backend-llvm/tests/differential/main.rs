//! Checks compiled code against the reference interpreter.

mod check;
mod generate;
mod interruption;
mod plans;
mod scalars;
mod streaming;
mod table;

use rw_ir::Terms;
use rw_lower::Tuning;

use crate::check::{C, LLVM, agree, compiled, placed};
use crate::generate::Generator;
use crate::table::{Believed, Table};

/// `RW_TEST_SEEDS=A..B` tries other programs than the usual ones.
fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("RW_TEST_SEEDS").unwrap_or("0..120".into());
    let (first, end) = range.split_once("..").expect("a range of seeds");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let mut succeeded = 0;
    for seed in seeds() {
        let table = Table::new([0, 1, 7, 40][seed as usize % 4], seed);
        let mut terms = Terms::default();
        table.declare(&mut terms);
        let root = Generator::new(&mut terms, seed).program();
        let program = placed(terms, root);
        let expected = rw_interp::run(&program, &table);
        succeeded += usize::from(expected.is_ok());
        // Statistics may be wrong, so some seeds are told of long runs, and of a range that the keys exceed.
        let believed = Believed { rows: 1000, range: Some((0, 2)), run_length: [1.0, 9.0][seed as usize / 4 % 2] };
        // A C compiler is slow to start, so it gets every third program.
        let in_c = (seed % 3 == 0).then_some((C, if seed % 5 == 0 { Tuning::default() } else { Tuning::EAGER }));
        for (back_end, tuning) in [(LLVM, Tuning::default()), (LLVM, Tuning::EAGER)].into_iter().chain(in_c) {
            let found = compiled(back_end, &program, &believed, tuning).run(&table, 2);
            assert!(
                agree(&found, &expected),
                "seed {seed} on {}, {tuning:?}:\n{found:?}\nis not\n{expected:?}\nin\n{}",
                back_end.0,
                rw_ir::print::program(&program)
            );
        }
    }
    assert!(2 * succeeded > seeds().count(), "most programs should run to their end");
}
