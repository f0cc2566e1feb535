//! A sum's body, read as a product whose factors each belong to one relation.
//!
//! A factor such as `x[f]` belongs to one relation for each value of `f`. Its values are split into one vector per
//! owner, so forty features of five tables make a few dozen blocks of sums, not 1,600 separate sums.

use std::cmp::Ordering;

use indexmap::IndexMap;
use itertools::Itertools;
use rw_ir::{Comprehension, Mark, Op, Prim, Role, TermId, Var};

use super::join::Join;
use crate::Rewriter;

/// The most elements that one axis is taken apart into, and the most blocks of one sum.
const MOST_ELEMENTS: usize = 4096;
const MOST_BLOCKS: usize = 2048;
/// A long vector is cut into this many tiles, if they are still worth a loop.
const TILES: usize = 4;
const LEAST_TILE: usize = 16;

/// One value of a relation's row, or a vector of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Factor {
    pub owner: usize,
    pub elements: Vec<TermId>,
}

/// The longest vector of a block comes last, where it is the innermost loop.
impl Ord for Factor {
    fn cmp(&self, other: &Factor) -> Ordering {
        (self.elements.len(), self.owner, &self.elements).cmp(&(other.elements.len(), other.owner, &other.elements))
    }
}

impl PartialOrd for Factor {
    fn partial_cmp(&self, other: &Factor) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Factor {
    pub fn is_vector(&self) -> bool {
        self.elements.len() > 1
    }
}

/// Some positions of an axis.
pub(super) struct Segment {
    /// One vector, with an element for each member, or any number of single values, whose product each member is.
    pub factors: Vec<Factor>,
    pub members: Vec<usize>,
}

/// The factors that share some feature variables. Its positions count through their values, the last fastest.
pub(super) struct Axis {
    pub vars: Vec<Var>,
    pub length: usize,
    pub segments: Vec<Segment>,
}

impl Rewriter<'_> {
    /// Whether a term depends on at most one of these rows, for each value of its feature variables.
    pub fn has_one_owner(&mut self, term: TermId, rows: &[Var]) -> bool {
        if self.owners(term, rows).len() <= 1 {
            return true;
        }
        let mut vars = self.terms.free(term).to_vec();
        vars.retain(|var| self.feature_count(*var).is_some() && !rows.contains(var));
        self.positions(&vars).is_some_and(|positions| {
            positions.iter().all(|position| {
                let element = self.specialise(term, &vars, position);
                self.owners(element, rows).len() <= 1
            })
        })
    }

    pub fn feature_variables(&self, term: TermId, except: &[Var]) -> Vec<Var> {
        let free = || self.terms.free(term).iter().copied();
        // A term that changes with a loop's state is needed for only one of its steps at a time.
        let has_state = free().any(|var| matches!(self.terms.role(var), Role::State { .. }));
        let is_position = |var| !has_state || matches!(self.terms.role(var), Role::Index { .. });
        let is_feature = |&var: &Var| self.feature_count(var).is_some() && is_position(var) && !except.contains(&var);
        let (mut features, mut others): (Vec<_>, Vec<_>) = free().partition(is_feature);
        // Another position may be in range for only one value of a variable that its count mentions.
        self.terms.add_enclosing_variables(&mut others);
        features.retain(|var| !others.contains(var));
        features
    }

    /// The feature variables of a fold that its clauses do not mention.
    pub(super) fn features_of_body(&self, term: TermId, fold: &Comprehension) -> Vec<Var> {
        let in_clauses = fold.clauses.iter().flat_map(|&(_, operand)| self.terms.free(operand)).copied().collect_vec();
        self.feature_variables(term, &in_clauses)
    }

    pub(super) fn positions(&self, vars: &[Var]) -> Option<Vec<Vec<usize>>> {
        let counts: Vec<_> = vars.iter().map(|&var| self.feature_count(var)).collect::<Option<_>>()?;
        let all = counts.iter().try_fold(1_usize, |all, &count| all.checked_mul(count))?;
        (all <= MOST_ELEMENTS).then(|| counts.into_iter().map(|count| 0..count).multi_cartesian_product().collect())
    }

    /// A term at one value of its feature variables. Its other parts stay as they are, and so stay shared.
    pub(super) fn specialise(&mut self, term: TermId, vars: &[Var], position: &[usize]) -> TermId {
        let mapping: Vec<_> = vars.iter().zip(position).map(|(&var, &at)| (var, self.terms.int(at as i64))).collect();
        let element = self.terms.substitute(term, &mapping);
        let is_arithmetic = |terms: &rw_ir::Terms, part: TermId| {
            matches!(terms.op(part), Op::Prim(_) | Op::If | Op::At | Op::Index | Op::Field(_) | Op::Mark(Mark::Atom))
        };
        self.rewrite(element, is_arithmetic, |this, _, part| {
            this.fold_constants(part).or_else(|| this.own_element(part))
        })
    }

    /// One element of a short list that is made for each row, whose other elements may belong to other tables.
    fn own_element(&mut self, read: TermId) -> Option<TermId> {
        let (Op::At, &[list, position]) = self.terms.view(read) else { return None };
        let (&Op::Build(var, _), &[_, element]) = self.terms.view(list) else { return None };
        let is_row =
            |&var: &Var| matches!(self.terms.role(var), Role::Index { .. }) && self.feature_count(var).is_none();
        self.terms.free(list).iter().any(is_row).then_some(())?;
        let position = self.terms.as_int(position).filter(|_| self.feature_count(var).is_some())?;
        Some(self.specialise(element, &[var], &[position as usize]))
    }

    fn factors_of(&self, term: TermId) -> Vec<TermId> {
        let unmarked = |factor| match self.terms.view(factor) {
            (Op::Mark(Mark::Atom), &[inner]) => self.factors_of(inner),
            _ if self.is_one(factor) => Vec::new(),
            _ => vec![factor],
        };
        self.operands_of(Prim::Mul, term).into_iter().flat_map(unmarked).collect()
    }

    /// The axes of a body over these feature variables, or `None` if a factor has two owners.
    pub(super) fn axes_of(&mut self, body: TermId, features: &[Var], join: &Join) -> Option<Vec<Axis>> {
        let mut groups: Vec<(Vec<Var>, Vec<TermId>)> = Vec::new();
        for factor in self.factors_of(body) {
            let mut vars: Vec<_> = features.iter().copied().filter(|&var| self.terms.mentions(factor, var)).collect();
            let mut factors = vec![factor];
            let own = vars.clone();
            for (more_vars, more) in groups.extract_if(.., |(other, _)| other.iter().any(|var| own.contains(var))) {
                vars.extend(more_vars.into_iter().filter(|var| !own.contains(var)));
                factors.extend(more);
            }
            groups.push((vars, factors));
        }
        let axes: Vec<_> =
            groups.into_iter().map(|(vars, factors)| self.axis(vars, &factors, join)).collect::<Option<_>>()?;
        let blocks = axes.iter().try_fold(1_usize, |blocks, axis| blocks.checked_mul(axis.segments.len()))?;
        (blocks <= MOST_BLOCKS).then_some(axes)
    }

    fn axis(&mut self, vars: Vec<Var>, factors: &[TermId], join: &Join) -> Option<Axis> {
        let (product, rows) = (self.chain(Prim::Mul, factors)?, join.variables());
        let positions = self.positions(&vars)?;
        // A position joins its owner's vector. If it has several owners, or is just 1, it stands for itself.
        let mut by_owner: IndexMap<Result<usize, TermId>, Vec<(usize, TermId)>> = IndexMap::new();
        for (at, position) in positions.iter().enumerate() {
            let element = self.specialise(product, &vars, position);
            let owner = match self.owners(element, &rows)[..] {
                [] if !self.factors_of(element).is_empty() => Ok(join.smallest()),
                [owner] => Ok(owner),
                _ => Err(element),
            };
            by_owner.entry(owner).or_default().push((at, element));
        }
        let mut segments = Vec::new();
        // Blocks are unordered products, so of two tiles that mirror each other only one is computed.
        let tiles = by_owner.iter().flat_map(|(&owner, members)| {
            let length = members.len().div_ceil(TILES).max(LEAST_TILE);
            members.chunks(length).map(move |tile| (owner, tile))
        });
        for (owner, members) in tiles {
            let (members, elements): (Vec<_>, Vec<_>) = members.iter().copied().unzip();
            let factors = match owner {
                Ok(owner) if elements.len() > 1 => vec![Factor { owner, elements }],
                _ => self.single_factors(elements[0], join)?,
            };
            segments.push(Segment { factors, members });
        }
        Some(Axis { vars, length: positions.len(), segments })
    }

    fn single_factors(&self, product: TermId, join: &Join) -> Option<Vec<Factor>> {
        let single = |factor| match self.owners(factor, &join.variables())[..] {
            [] => Some(Factor { owner: join.smallest(), elements: vec![factor] }),
            [owner] => Some(Factor { owner, elements: vec![factor] }),
            _ => None,
        };
        self.factors_of(product).into_iter().map(single).collect()
    }
}
