//! Which row of which input a scalar was read from.
//!
//! A filtered, joined, grouped or sorted table holds copies of cells, and not their rows. Its *twin* is the same
//! computation, with the same tests and keys, that holds the row's number wherever it holds one column's cell. Looking
//! up the same place in the twin gives the row.

use std::collections::HashMap;

use rw_ir::{ColumnId, Monoid, Node, Op, Prim, TermId, Terms, Type};

/// A step from a value towards one of its scalars. Optionals are looked through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Element,
    Field(usize),
    /// Of a dictionary.
    Value,
}

/// The column that a scalar is a copy from, and a term for the number of its row: from 1, or 0 if there is none.
pub(super) fn origin(terms: &mut Terms, scalar: TermId) -> Option<(ColumnId, TermId)> {
    let mut twins = Twins { terms, column: None, made: HashMap::new() };
    let row = twins.of(scalar, &[])?;
    Some((twins.column?, row))
}

struct Twins<'a> {
    terms: &'a mut Terms,
    column: Option<ColumnId>,
    made: HashMap<(TermId, Vec<Part>), Option<TermId>>,
}

/// A twin keeps the lists and dictionaries along its path, and nothing else.
fn twin_type(ty: &Type, path: &[Part]) -> Option<Type> {
    match (ty, path) {
        (Type::Optional(payload), _) => twin_type(payload, path),
        (_, []) => ty.is_scalar().then_some(Type::Int),
        (Type::List(element, extent), [Part::Element, rest @ ..]) => {
            Some(Type::List(twin_type(element, rest)?.into(), extent.clone()))
        }
        (Type::Dict(key, value), [Part::Value, rest @ ..]) => {
            Some(Type::Dict(key.clone(), twin_type(value, rest)?.into()))
        }
        (_, [Part::Field(position), rest @ ..]) => twin_type(ty.field(*position)?, rest),
        _ => None,
    }
}

/// Gives `None` unless the monoid only collects the scalars on the path.
fn twin_monoid(monoid: &Monoid, path: &[Part]) -> Option<Monoid> {
    match (monoid, path) {
        (Monoid::Concat | Monoid::Disjoint, _) => Some(monoid.clone()),
        (Monoid::ByKey(inner), [Part::Value, rest @ ..]) => Some(twin_monoid(inner, rest)?.by_key()),
        (Monoid::Fields(monoids), [Part::Field(position), rest @ ..]) => twin_monoid(&monoids[*position], rest),
        _ => None,
    }
}

impl Twins<'_> {
    fn of(&mut self, term: TermId, path: &[Part]) -> Option<TermId> {
        let key = (term, path.to_vec());
        if let Some(&made) = self.made.get(&key) {
            return made;
        }
        let twin = self.make(term, path);
        self.made.insert(key, twin);
        twin
    }

    fn under(&mut self, term: TermId, part: Part, path: &[Part]) -> Option<TermId> {
        self.of(term, &[&[part], path].concat())
    }

    /// An operator on these operands, of which all but the first `kept` are replaced by their twins.
    fn rebuilt(&mut self, op: Op, args: &[TermId], kept: usize, path: &[Part]) -> Option<TermId> {
        let twins = args[kept..].iter().map(|&arg| self.of(arg, path)).collect::<Option<Vec<_>>>()?;
        Some(self.terms.add(op, &[&args[..kept], &twins].concat()))
    }

    fn make(&mut self, term: TermId, path: &[Part]) -> Option<TermId> {
        let (ty, Node { op, args }) = (twin_type(self.terms.ty(term), path)?, self.terms.node(term).clone());
        match (&op, &*args, path) {
            (Op::Cell(column), &[row], _) => {
                let one = self.terms.int(1);
                (self.column.get_or_insert(*column) == column).then(|| self.terms.prim(Prim::Add, &[row, one]))
            }
            (Op::Zero(_) | Op::Identity(..) | Op::Fail(..), ..) => Some(self.terms.zero(ty)),
            (Op::Some | Op::Unwrap | Op::Mark(_), &[value], _) => self.of(value, path),
            (Op::Cast(Type::List(..)), ..) => self.rebuilt(Op::Cast(ty), &args, 0, path),
            (Op::If, ..) => self.rebuilt(op, &args, 1, path),
            (Op::Field(position), &[whole], _) => self.under(whole, Part::Field(*position), path),
            (Op::Tuple | Op::Record(_), fields, [Part::Field(position), rest @ ..]) => self.of(fields[*position], rest),
            (Op::At | Op::Index, &[list, position], _) => {
                let list = self.under(list, Part::Element, path)?;
                Some(self.terms.add(op, &[list, position]))
            }
            (Op::Get, &[dictionary, key], _) => {
                let dictionary = self.under(dictionary, Part::Value, path)?;
                let found = self.terms.add(op, &[dictionary, key]);
                Some(self.terms.add(Op::Unwrap, &[found]))
            }
            (Op::List(_), _, [_, rest @ ..]) => self.rebuilt(op, &args, 0, rest),
            (Op::Build(..) | Op::Entry, _, [_, rest @ ..]) => self.rebuilt(op, &args, 1, rest),
            (Op::Combine(monoid), ..) => self.rebuilt(Op::Combine(twin_monoid(monoid, path)?), &args, 0, path),
            (Op::Fold(monoid, clauses), ..) => {
                self.rebuilt(Op::Fold(twin_monoid(monoid, path)?, clauses.clone()), &args, clauses.len(), path)
            }
            (Op::Items, &[dictionary], [_, Part::Field(1), rest @ ..]) => {
                let dictionary = self.under(dictionary, Part::Value, rest)?;
                let items = self.terms.add(op, &[dictionary]);
                Some(self.fields_at(items, 1, ty))
            }
            (Op::Sort(keys), &[list], _) => {
                let twin = self.of(list, path)?;
                let keyed = self.map(list, |terms, element, position| {
                    let mut fields: Vec<_> = (0..keys.len()).map(|at| terms.field(element, at)).collect();
                    fields.push(terms.at(twin, position));
                    terms.tuple(&fields)
                });
                let sorted = self.terms.add(op.clone(), &[keyed]);
                Some(self.fields_at(sorted, keys.len(), ty))
            }
            _ => None,
        }
    }

    /// The list of what `make` gives for each element and its position.
    fn map(&mut self, list: TermId, make: impl FnOnce(&mut Terms, TermId, TermId) -> TermId) -> TermId {
        let count = self.terms.length(list);
        let var = self.terms.fresh_index(count, "i");
        let position = self.terms.var(var);
        let element = self.terms.at(list, position);
        let made = make(self.terms, element, position);
        self.terms.build(var, made)
    }

    /// One field of each element, as a list of this type.
    fn fields_at(&mut self, list: TermId, position: usize, ty: Type) -> TermId {
        let fields = self.map(list, |terms, element, _| terms.field(element, position));
        if *self.terms.ty(fields) == ty { fields } else { self.terms.add(Op::Cast(ty), &[fields]) }
    }
}
