//! The limits that turn a runaway program into a refusal.

use rw_ir::{TermId, Type};

use super::stop::Cause;
use super::{Elaborator, Outcome, Stop};

/// Enough for [`MAX_NESTING`] and [`MAX_DEPTH`] in an unoptimised build. Only the pages that are used take memory,
/// but all of them count against a cap such as `ulimit -v`.
pub const STACK_BYTES: usize = 256 << 20;
/// The most elements that a loop is unrolled over, or that a computed list is written out with.
pub const MAX_UNROLLED: usize = 20_000;
const MAX_NESTING: usize = 4_000;
const MAX_STEPS: usize = 2_000_000;
const MAX_TERMS: usize = 2_000_000;
/// Later stages recurse over terms too.
const MAX_DEPTH: u32 = 10_000;
const MAX_TYPE_SIZE: usize = 100_000;
const MAX_TYPE_DEPTH: usize = 200;

/// Does some work on a stack of [`STACK_BYTES`], which is the caller's own if that is about as large.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 4 * 3, STACK_BYTES, work)
}

#[derive(Default)]
pub struct Budget {
    steps: usize,
    nesting: usize,
    /// The length of the longest chain of operands under each term that has been measured.
    depths: Vec<u32>,
}

impl Elaborator<'_> {
    /// Runs one step of elaboration, if the limits allow.
    pub(super) fn metered<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.budget.steps += 1;
        if self.budget.nesting == MAX_NESTING {
            return Err(self.too_large("calls are nested too deeply", "functions cannot recurse: use a `while` loop"));
        }
        if self.budget.steps > MAX_STEPS || self.terms.len() > MAX_TERMS {
            let help = "every call is expanded in place, and so is a loop over columns of different types";
            return Err(self.too_large("the program is too large to compile", help));
        }
        self.budget.nesting += 1;
        let result = step(self);
        self.budget.nesting -= 1;
        result
    }

    pub(super) fn check_depth(&mut self, term: TermId) -> Outcome<()> {
        let depths = &mut self.budget.depths;
        depths.resize(self.terms.len(), 0);
        for part in self.terms.reachable_through(term, |part| depths[part.index()] == 0) {
            let operands = self.terms.args(part).iter().map(|operand| depths[operand.index()]);
            depths[part.index()] = 1 + operands.max().unwrap_or(0);
        }
        if depths[term.index()] > MAX_DEPTH {
            let help = "write repeated steps as a `for` loop, and long sums with `sum`";
            return Err(self.too_large("this value is the end of too long a chain of operations", help));
        }
        Ok(())
    }

    pub(super) fn check_type_size(&self, term: TermId) -> Outcome<TermId> {
        if fits(self.terms.ty(term), &mut { MAX_TYPE_SIZE }, MAX_TYPE_DEPTH) {
            return Ok(term);
        }
        Err(self.too_large("the type of this value is too large", "keep many values of one type in a list"))
    }

    fn too_large(&self, title: &str, help: &str) -> Box<Stop> {
        Stop::new(Cause::Limit, self.error(title, "the limit is reached here").help(help))
    }
}

fn fits(ty: &Type, room: &mut usize, depth: usize) -> bool {
    if *room == 0 || depth == 0 {
        return false;
    }
    *room -= 1;
    let mut part_fits = |part: &Type| fits(part, room, depth - 1);
    match ty {
        Type::Optional(part) | Type::List(part, _) => part_fits(part),
        Type::Dict(key, value) => part_fits(key) && part_fits(value),
        Type::Variant(tags) => tags.iter().all(|(_, payload)| part_fits(payload)),
        _ => ty.fields().all(part_fits),
    }
}
