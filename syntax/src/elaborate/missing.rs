//! What the enclosing tests have established, and the errors about values that may be missing.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{ColumnId, Op, Prim, Role, TermId, Terms, Type};

use super::lookup::payload_type;
use super::{Elaborator, Outcome};
use crate::Diagnostic;

#[derive(Default)]
pub struct Guards {
    /// The conditions that hold here, outermost first.
    pub path: Vec<TermId>,
    /// The optionals that those show not to be null.
    present: FxHashSet<TermId>,
    implied: FxHashMap<(TermId, bool), Implied>,
}

/// The optionals that are not null when a condition has some value, or `None` if it cannot have that value.
type Implied = Option<Rc<FxHashSet<TermId>>>;

impl Guards {
    fn implied(&mut self, terms: &Terms, condition: TermId, value: bool) -> Implied {
        if let Some(known) = self.implied.get(&(condition, value)) {
            return known.clone();
        }
        let implied = match terms.view(condition) {
            (Op::Bool(literal), _) => (*literal == value).then(Rc::default),
            (Op::IsSome, &[optional]) if value => Some(Rc::new(FxHashSet::from_iter([optional]))),
            (Op::Prim(Prim::Not), &[inner]) => self.implied(terms, inner, !value),
            (Op::If, &[test, then, otherwise]) => {
                let ways = [(true, then), (false, otherwise)].map(|(taken, branch)| {
                    let after = self.implied(terms, branch, value)?;
                    Some(&*self.implied(terms, test, taken)? | &*after)
                });
                ways.into_iter().flatten().reduce(|a, b| &a & &b).map(Rc::new)
            }
            _ => Some(Rc::default()),
        };
        self.implied.insert((condition, value), implied.clone());
        implied
    }
}

pub fn has_optional(ty: &Type) -> bool {
    matches!(ty, Type::Optional(_)) || ty.fields().any(has_optional)
}

impl Elaborator<'_> {
    /// Runs `work` on the code that a condition guards.
    pub(super) fn assuming<T>(&mut self, condition: TermId, work: impl FnOnce(&mut Self) -> T) -> T {
        let implied = self.guards.implied(&self.terms, condition, true).unwrap_or_default();
        let learned: Vec<_> = implied.iter().filter(|&&optional| self.guards.present.insert(optional)).collect();
        self.guards.path.push(condition);
        let result = work(self);
        self.guards.path.pop();
        for optional in learned {
            self.guards.present.remove(optional);
        }
        result
    }

    /// The parts of an `and`, each once, in the order in which they are tested.
    pub(super) fn conjuncts(&self, condition: TermId) -> Vec<TermId> {
        let (mut pending, mut seen, mut parts) = (vec![condition], FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            match self.terms.view(term) {
                _ if !seen.insert(term) => {}
                (Op::If, &[a, b, no]) if self.terms.as_bool(no) == Some(false) => pending.extend([b, a]),
                (Op::Bool(true), _) => {}
                _ => parts.push(term),
            }
        }
        parts
    }

    /// A term with the narrower type that the enclosing tests give it, or its fields.
    pub(super) fn narrow(&mut self, term: TermId) -> TermId {
        if self.guards.path.is_empty() || !has_optional(self.terms.ty(term)) {
            return term;
        }
        // The test of a `null` that is known at compile time has become `false`, and no longer names it.
        let is_null = matches!(self.terms.op(term), Op::Zero(Type::Optional(_)));
        let is_ruled_out = is_null && self.guards.path.iter().any(|&test| self.terms.as_bool(test) == Some(false));
        if is_ruled_out || self.guards.present.contains(&term) {
            let (_, payload) = self.open_optional(term);
            return self.narrow(payload);
        }
        let parts = self.fields(term);
        let narrowed: Vec<_> = parts.iter().map(|&part| self.narrow(part)).collect();
        if narrowed == parts { term } else { self.assemble(&self.ty(term), &narrowed) }
    }

    /// Whether a value is present, and the value if it is. Any value may be asked.
    pub(super) fn open_optional(&mut self, term: TermId) -> (TermId, TermId) {
        match self.terms.ty(term) {
            Type::Optional(_) => (self.terms.add(Op::IsSome, &[term]), self.terms.add(Op::Unwrap, &[term])),
            _ => (self.terms.bool(true), term),
        }
    }

    /// A value as an optional, which it may already be.
    pub(super) fn optional(&mut self, term: TermId) -> TermId {
        if matches!(self.terms.ty(term), Type::Optional(_)) { term } else { self.terms.add(Op::Some, &[term]) }
    }

    pub(super) fn require_present(&self, term: TermId) -> Outcome<()> {
        if matches!(self.terms.ty(term), Type::Optional(_)) { Err(self.may_be_missing(term).into()) } else { Ok(()) }
    }

    fn may_be_missing(&self, term: TermId) -> Diagnostic {
        let is_path = |text: &&str| text.len() <= 40 && !text.contains(['(', ' ', '\n']);
        let written = self.sources.snippet(self.terms.span).filter(is_path);
        let Some(origin) = self.origin(term) else {
            let value = written.unwrap_or("v");
            return self.error("this value may be missing", "this may be `null`").help(format!(
                "give it a default with `{value} ?? 0`, or test it first with `if {value} is not null`"
            ));
        };
        let (column, table) = (self.terms.column(origin), &self.terms.schema(origin.table).name);
        let name = &column.name;
        let value = written.map_or_else(|| format!("x.{name}"), str::to_owned);
        let (title, label) = match (column.missing, &column.ty) {
            (1, _) => ("has a missing value", format!("1 value of `{name}` is missing")),
            (0, Type::Optional(_)) => ("may have missing values", format!("`{name}` is declared optional")),
            (0, _) => ("may be missing here", "a `left_join`, or a `null` beside it, makes it optional".into()),
            (missing, _) => ("has missing values", format!("{missing} values of `{name}` are missing")),
        };
        // What a `left_join` has made optional must be dropped from its result, under the name that it has there.
        let (rows, dropped) = match column.ty {
            Type::Optional(_) => (&**table, &**name),
            _ => ("…", value.rsplit_once('.').map_or(&**name, |(_, field)| field)),
        };
        let default = match payload_type(&column.ty) {
            Type::Text => "\"\"",
            Type::Bool => "false",
            Type::Date | Type::Timestamp => "…",
            _ => "0",
        };
        self.error(format!("column `{name}` of `{table}` {title}"), label).help(format!(
            "fill the gaps with `{value} ?? {default}`, drop those rows with `drop_nulls({rows}, [\"{dropped}\"])`, \
             or test with `if {value} is not null`"
        ))
    }

    /// A type error about these values. If one is from a column that owes its type to one cell, that is the advice.
    pub(super) fn blaming_cell(&self, error: Diagnostic, values: &[TermId]) -> Diagnostic {
        let Some(remark) = values.iter().find_map(|&value| self.host.remark(self.origin(value)?)) else { return error };
        error.help([Some(remark.message), remark.help].into_iter().flatten().collect::<Vec<_>>().join("; "))
    }

    /// The input column that a value is a copy of. An entry of a dictionary counts as a pair.
    fn origin(&self, term: TermId) -> Option<ColumnId> {
        let (mut pending, mut seen) = (vec![(term, Vec::new())], FxHashSet::default());
        while let Some((term, mut path)) = pending.pop() {
            if !seen.insert((term, path.clone())) {
                continue;
            }
            let (op, operands) = self.terms.view(term);
            let next = match op {
                Op::Cell(column) => return Some(*column),
                Op::Field(position) => {
                    path.push(*position);
                    operands
                }
                Op::Get => {
                    path.push(1);
                    &operands[..1]
                }
                Op::Tuple | Op::Record(_) | Op::Entry => {
                    path.pop().and_then(|position| operands.get(position..=position)).unwrap_or_default()
                }
                Op::At | Op::Index | Op::Cast(_) | Op::Some | Op::Unwrap | Op::Sort(_) | Op::Items => &operands[..1],
                Op::Build(..) | Op::Fold(..) => &operands[operands.len() - 1..],
                Op::List(_) | Op::Combine(_) => operands,
                Op::If => &operands[1..],
                Op::Var(var) => {
                    if let Role::State { initial, .. } = self.terms.role(*var) {
                        pending.push((initial, path.clone()));
                    }
                    &[]
                }
                _ => &[],
            };
            pending.extend(next.iter().rev().map(|&operand| (operand, path.clone())));
        }
        None
    }
}
