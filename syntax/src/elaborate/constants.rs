//! What is known at compile time. The interpreter computes it, so folding cannot disagree with running.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use rw_ir::{Extent, Name, Op, Prim, Role, TermId, Type, Value, Var};

use super::Elaborator;
use super::limits::MAX_UNROLLED;

/// How many steps of the interpreter a number is worth: beyond that, compiled code is faster.
const FUEL_FOR_NUMBERS: u64 = 20_000;
/// Text gets more, since a program may need it to name a column.
const FUEL_FOR_TEXT: u64 = 2_000_000;
const MAX_FOLDED_NUMBERS: usize = 256;
/// Every literal is kept, so a long string that grows a little at a time would fill the memory.
const MAX_FOLDED_TEXT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Constants {
    /// The literal for each closed term that has been tried.
    folded: FxHashMap<TermId, Option<TermId>>,
    names: FxHashMap<TermId, Names>,
    folded_text_bytes: usize,
}

/// What is known of a string.
#[derive(Clone)]
pub enum Names {
    One(Name),
    /// Its value at each position of a rolled loop.
    Each(Var, Rc<[Name]>),
    Unknown,
}

pub fn has_text(ty: &Type) -> bool {
    match ty {
        Type::Text => true,
        Type::Optional(part) | Type::List(part, _) => has_text(part),
        _ => ty.fields().any(has_text),
    }
}

impl Elaborator<'_> {
    /// An operation on scalars, folded if its operands are literals.
    pub(super) fn prim(&mut self, prim: Prim, operands: &[TermId]) -> TermId {
        let term = self.terms.prim(prim, operands);
        self.fold(term)
    }

    pub(super) fn is_closed(&self, term: TermId) -> bool {
        self.terms.free(term).is_empty() && !self.terms.reads_data(term)
    }

    /// The literal for a scalar, a list of names or a list of unknown length, that is cheap to compute. Otherwise the term.
    pub(super) fn fold(&mut self, term: TermId) -> TermId {
        let ty = self.terms.ty(term);
        let gains = match ty {
            Type::Optional(payload) => payload.is_scalar(),
            Type::List(element, Extent::Fixed(length)) => **element == Type::Text && *length <= MAX_UNROLLED,
            Type::List(_, extent) => *extent == Extent::Any,
            _ => ty.is_scalar(),
        };
        if !gains || self.terms.args(term).is_empty() || !self.is_closed(term) {
            return term;
        }
        let folded = &self.constants.folded;
        if let Some(known) = folded.get(&term) {
            return known.unwrap_or(term);
        }
        let hopeless = self.terms.args(term).iter().any(|operand| folded.get(operand) == Some(&None));
        let literal = if hopeless { None } else { self.compute_literal(term) };
        self.constants.folded.insert(term, literal);
        literal.unwrap_or(term)
    }

    fn compute_literal(&mut self, term: TermId) -> Option<TermId> {
        let ty = self.ty(term);
        let (fuel, longest) =
            if has_text(&ty) { (FUEL_FOR_TEXT, MAX_UNROLLED) } else { (FUEL_FOR_NUMBERS, MAX_FOLDED_NUMBERS) };
        let value = rw_interp::constant_within(&self.terms, term, fuel)?;
        let ty = match (&value, ty) {
            (Value::List(elements), _) if elements.len() > longest => return None,
            (Value::List(elements), Type::List(element, _)) if !elements.is_empty() => {
                Type::List(element, Extent::Fixed(elements.len()))
            }
            (_, ty) => ty,
        };
        self.literal(&value, &ty, &mut (8 * longest))
    }

    /// A value written out in at most `room` nodes.
    fn literal(&mut self, value: &Value, ty: &Type, room: &mut usize) -> Option<TermId> {
        *room = room.checked_sub(1)?;
        Some(match (value, ty) {
            (Value::Bool(value), _) => self.terms.bool(*value),
            (Value::Int(value), _) => {
                let int = self.terms.int(*value);
                if *ty == Type::Int { int } else { self.terms.add(Op::Cast(ty.clone()), &[int]) }
            }
            (Value::Real(value), _) => self.terms.real(*value),
            (Value::Text(value), _) => {
                self.constants.folded_text_bytes += value.len();
                (self.constants.folded_text_bytes <= MAX_FOLDED_TEXT_BYTES).then(|| self.terms.text(value))?
            }
            (Value::Optional(None), _) => self.terms.zero(ty.clone()),
            (Value::Optional(Some(payload)), Type::Optional(part)) => {
                let payload = self.literal(payload, part, room)?;
                self.terms.add(Op::Some, &[payload])
            }
            (Value::Fields(fields), Type::Tuple(_) | Type::Record(_)) => {
                let parts = fields.iter().zip(ty.fields()).map(|(field, ty)| self.literal(field, ty, room));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                self.assemble(ty, &parts)
            }
            (Value::Variant(tag, payload), Type::Variant(tags)) => {
                let payload = self.literal(payload, &tags[*tag].1, room)?;
                self.terms.add(Op::Tag(*tag, ty.clone()), &[payload])
            }
            (Value::List(elements), _) if elements.is_empty() => self.terms.zero(ty.clone()),
            (Value::List(elements), Type::List(part, extent)) => {
                let parts = elements.iter().map(|element| self.literal(element, part, room));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                self.terms.add(Op::List(extent.clone()), &parts)
            }
            _ => return None,
        })
    }

    /// The elements of a list of strings, if they are known.
    pub(super) fn known_texts(&mut self, list: TermId) -> Option<Vec<Name>> {
        if !self.is_closed(list) {
            return None;
        }
        let Value::List(elements) = rw_interp::constant_within(&self.terms, list, FUEL_FOR_TEXT)? else { return None };
        let text = |element: &Value| if let Value::Text(text) = element { Some(text.clone()) } else { None };
        (elements.len() <= MAX_UNROLLED).then(|| elements.iter().map(text).collect())?
    }

    pub(super) fn text_list(&mut self, names: &[Name]) -> TermId {
        let texts: Vec<_> = names.iter().map(|name| self.terms.text(name)).collect();
        self.written_list(&texts, Type::Text)
    }

    pub(super) fn names_of(&mut self, text: TermId) -> Names {
        let text = self.fold(text);
        if let Op::Text(name) = self.terms.op(text) {
            return Names::One(name.clone());
        }
        if let Some(known) = self.constants.names.get(&text) {
            return known.clone();
        }
        let names = match self.loop_that_decides(text) {
            None => Names::Unknown,
            Some(var) => {
                let list = self.terms.build(var, text);
                self.known_texts(list).map_or(Names::Unknown, |names| Names::Each(var, names.into()))
            }
        };
        self.constants.names.insert(text, names.clone());
        names
    }

    /// The outermost loop that a term depends on, if it depends on nothing but loops of known lengths.
    pub(super) fn loop_that_decides(&self, term: TermId) -> Option<Var> {
        let (mut pending, mut variables) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            if self.terms.reads_data(term) {
                return None;
            }
            for &var in self.terms.free(term) {
                let (Role::Index { count } | Role::Step { count: Some(count) }) = self.terms.role(var) else {
                    return None;
                };
                if !variables.contains(&var) {
                    variables.push(var);
                    pending.push(count);
                }
            }
        }
        let outermost = variables.into_iter().min()?;
        self.unrollable(self.terms.bound_of(outermost)?).map(|_| outermost)
    }

    /// A count, if it is known and small enough to unroll.
    pub(super) fn unrollable(&self, count: TermId) -> Option<usize> {
        usize::try_from(self.terms.as_int(count)?).ok().filter(|&count| count <= MAX_UNROLLED)
    }
}
