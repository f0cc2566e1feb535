//! A reduction's body, with unknowns for the values of the row and for what earlier reductions give.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use rw_ir::{Inverse, Op, Risk, TermId, Type, Var};

use crate::Rewriter;

/// The most operations in a mapper.
const MOST_PARTS: usize = 200;

/// A value that depends on earlier reductions of the same rows.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub term: TermId,
    /// The unknowns for its provisional and its final value.
    pub provisional: TermId,
    pub last: TermId,
}

pub(super) struct Mapper {
    /// In terms of the provisional values.
    pub body: TermId,
    /// The values that guards tested, likewise.
    pub guarded: Vec<TermId>,
    pub earlier: Vec<Earlier>,
    /// Each unknown, and the term that it stands for.
    pub of_row: Vec<(TermId, TermId)>,
    pub constants: Vec<(TermId, TermId)>,
    pub built_in_inverses: Vec<Inverse>,
    /// The claims that Z3 has been asked about, since a power has the same one for each factor.
    pub proved: RefCell<FxHashMap<TermId, bool>>,
}

impl Mapper {
    pub fn has_row(&self, rewriter: &Rewriter, term: TermId) -> bool {
        rewriter.terms.reachable(term).iter().any(|part| self.of_row.iter().any(|(unknown, _)| unknown == part))
    }

    pub fn has_provisional(&self, rewriter: &Rewriter, term: TermId) -> bool {
        rewriter
            .terms
            .reachable(term)
            .iter()
            .any(|&part| self.earlier.iter().any(|earlier| earlier.provisional == part))
    }

    /// A term at the final values.
    pub fn moved(&self, rewriter: &mut Rewriter, term: TermId) -> TermId {
        let moves: Vec<_> = self.earlier.iter().map(|earlier| (earlier.provisional, earlier.last)).collect();
        rewriter.with_given(term, &moves)
    }
}

impl Rewriter<'_> {
    /// `None` if the earlier values meet the row in anything but arithmetic on reals, or the row's values can fail.
    pub(super) fn mapper(
        &mut self,
        body: TermId,
        guarded: &[TermId],
        row: Var,
        is_later: &dyn Fn(TermId) -> bool,
    ) -> Option<Mapper> {
        let is_mixed = |term| self.terms.mentions(term, row) && is_later(term);
        let parts = [body]
            .into_iter()
            .chain(guarded.iter().copied())
            .flat_map(|root| self.terms.reachable_through(root, is_mixed))
            .unique()
            .collect_vec();
        (parts.len() <= MOST_PARTS).then_some(())?;
        let mut mapper = Mapper {
            body,
            guarded: Vec::new(),
            built_in_inverses: self.copy_built_in_inverses(),
            earlier: Vec::new(),
            of_row: Vec::new(),
            constants: Vec::new(),
            proved: RefCell::default(),
        };
        let mut abstracted = FxHashMap::default();
        for part in parts {
            (*self.terms.ty(part) == Type::Real).then_some(())?;
            let numbered =
                |name: &str, earlier: usize| if earlier == 0 { name.into() } else { format!("{name}{}", earlier + 1) };
            let term = match (self.terms.mentions(part, row), is_later(part)) {
                (true, true) => {
                    matches!(self.terms.op(part), Op::Prim(_)).then_some(())?;
                    let args: Vec<_> = self.terms.args(part).iter().map(|arg| abstracted[arg]).collect();
                    self.terms.with_args(part, &args)
                }
                (false, true) => {
                    let name = numbered("c", mapper.earlier.len());
                    let (provisional, last) = (self.unknown(&name), self.unknown(&format!("{name}'")));
                    mapper.earlier.push(Earlier { term: part, provisional, last });
                    provisional
                }
                _ if self.terms.as_real(part).is_some() => part,
                _ if self.terms.risk(part) == Risk::Fault => return None,
                (is_of_row, false) => {
                    let (name, known) =
                        if is_of_row { ("x", &mut mapper.of_row) } else { ("a", &mut mapper.constants) };
                    let unknown = self.unknown(&numbered(name, known.len()));
                    known.push((unknown, part));
                    unknown
                }
            };
            abstracted.insert(part, term);
        }
        mapper.body = abstracted[&body];
        mapper.guarded = guarded.iter().map(|value| abstracted[value]).collect();
        Some(mapper)
    }
}
