//! Dictionaries and sets.
//!
//! One whose keys are strings known at compile time is a keyed vector, or a record if its values differ in type.

use std::collections::BTreeMap;
use std::sync::Arc;

use rw_ir::{Clause, Extent, Monoid, Name, Op, TermId, Type};

use super::constants::Names;
use super::generator::Stream;
use super::stop::{Cause, shown};
use super::widen::{arrangement, names_in, positions_of, widest};
use super::{Elaborator, Outcome, Stop};

pub fn is_dictionary(ty: &Type) -> bool {
    matches!(ty, Type::Dict(..) | Type::List(_, Extent::Keys(_)))
}

pub fn is_set(ty: &Type) -> bool {
    matches!(ty, Type::Dict(_, value) if value.is_unit() || **value == Type::Never)
}

fn has_zero(ty: &Type) -> bool {
    !matches!(ty, Type::Text | Type::Date | Type::Timestamp | Type::Variable(_) | Type::Variant(_))
        && ty.fields().all(has_zero)
}

fn are_distinct(names: &[Name]) -> bool {
    !names.is_empty() && positions_of(names).len() == names.len()
}

impl Elaborator<'_> {
    pub(super) fn empty_dictionary(&mut self) -> TermId {
        self.terms.zero(Type::dict(Type::Never, Type::Never))
    }

    /// A term as a key.
    pub(super) fn key(&mut self, key: TermId) -> Outcome<TermId> {
        if !self.terms.ty(key).is_key() {
            let title = format!("a value of type {} cannot be a key", shown(self.terms.ty(key)));
            return Err(self.error(title, "keys are scalars, or tuples or records of keys").into());
        }
        self.require_own_type(key)?;
        self.settle(key)
    }

    /// Unrolls the loop over `f` if a value is an `x[f]` that was widened, for uses in which 3 and 3.0 differ.
    pub(super) fn require_own_type(&mut self, term: TermId) -> Outcome<()> {
        if self.widened.is_empty() {
            return Ok(());
        }
        let wraps = |term| matches!(self.terms.op(term), Op::Tuple | Op::Record(_) | Op::Unwrap | Op::If);
        match self.terms.reachable_through(term, wraps).iter().find_map(|part| self.widened.get(part)) {
            Some(&var) => {
                let error = self.error("these columns have different types", "this needs one type");
                Err(Stop::new(Cause::Unroll(var), error))
            }
            None => Ok(()),
        }
    }

    /// The dictionary of a stream of `(key, value)` pairs.
    pub(super) fn dictionary_of(&mut self, pairs: &Stream) -> Outcome<TermId> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for pair in self.leaf_terms(pairs)? {
            let key = self.terms.field(pair, 0);
            keys.push(self.key(key)?);
            values.push(self.terms.field(pair, 1));
        }
        if keys.is_empty() {
            return Ok(self.empty_dictionary());
        }
        let keys = self.unify(&keys, "the keys of this dictionary")?;
        if *self.terms.ty(keys[0]) == Type::Text && !self.terms.reads_data(keys[0]) {
            let all_keys = self.collect(pairs, &keys)?;
            if let Some(names) = self.known_texts(all_keys).filter(|names| are_distinct(names)) {
                if pairs.is_written_out() && !self.can_share_a_type(&values) {
                    return Ok(self.mixed_dictionary(names, values));
                }
                let values = self.collect(pairs, &values)?;
                return Ok(self.with_extent(values, Extent::Keys(names.into())));
            }
        }
        let values = self.elements_alike(&values, "the values of this dictionary")?;
        let entries: Vec<_> = keys.into_iter().zip(values).map(|(k, v)| self.terms.add(Op::Entry, &[k, v])).collect();
        Ok(self.reduce(pairs, &Monoid::Disjoint, &entries))
    }

    pub(super) fn mixed_dictionary(&mut self, keys: Vec<Name>, values: Vec<TermId>) -> TermId {
        self.record(keys.into_iter().zip(values).collect::<BTreeMap<_, _>>())
    }

    /// Widening the keys of a dictionary would change how they are written, so those must agree as they are.
    fn can_share_a_type(&self, values: &[TermId]) -> bool {
        let mut key_types = values.iter().filter_map(|&value| match self.terms.ty(value) {
            Type::Dict(key, _) if matches!(**key, Type::Bool | Type::Int | Type::Real) => Some(key),
            _ => None,
        });
        let first = key_types.next();
        key_types.all(|key| Some(key) == first) && self.common_type(values).is_ok()
    }

    /// The `(key, value)` tuples of a dictionary, in ascending order.
    pub(super) fn items(&mut self, dictionary: TermId) -> Outcome<TermId> {
        match self.ty(dictionary) {
            Type::List(_, Extent::Keys(keys)) => {
                let mut sorted = keys.to_vec();
                sorted.sort();
                let sorted = self.in_key_order(dictionary, &sorted.into())?;
                self.stored_items(sorted)
            }
            _ => self.stored_items(dictionary),
        }
    }

    /// The same in the order in which they are stored, which is cheaper where the order cannot be seen.
    pub(super) fn stored_items(&mut self, dictionary: TermId) -> Outcome<TermId> {
        match self.ty(dictionary) {
            Type::List(_, Extent::Keys(keys)) => {
                let keys = self.text_list(&keys);
                let count = self.length(keys);
                self.build(count, |this, position| {
                    let pair = [this.terms.at(keys, position), this.element(dictionary, position)];
                    Ok(this.terms.tuple(&pair))
                })
            }
            Type::Dict(key, _) if *key != Type::Never => {
                let items = self.terms.add(Op::Items, &[dictionary]);
                Ok(self.fold(items))
            }
            Type::Dict(..) | Type::Never => Ok(self.empty_list(Type::Never)),
            _ => {
                self.require_present(dictionary)?;
                Err(self.expected("a dictionary", dictionary).into())
            }
        }
    }

    /// The keys (part 0) or the values (part 1) of a dictionary, in ascending order of the keys.
    pub(super) fn part_of_items(&mut self, dictionary: TermId, part: usize) -> Outcome<TermId> {
        let items = self.items(dictionary)?;
        self.map_list(items, |this, item| Ok(this.terms.field(item, part)))
    }

    /// A keyed vector with the same keys in another order.
    pub(super) fn in_key_order(&mut self, vector: TermId, wanted: &Arc<[Name]>) -> Outcome<TermId> {
        let Type::List(_, Extent::Keys(own)) = self.ty(vector) else { return Ok(vector) };
        let Some(order) = arrangement(&own, wanted).filter(|_| own != *wanted) else { return Ok(vector) };
        let count = self.length(vector);
        let arranged = self.build(count, |this, position| {
            let position = this.through_positions(&order, position);
            Ok(this.terms.at(vector, position))
        })?;
        Ok(self.with_extent(arranged, Extent::Keys(wanted.clone())))
    }

    /// `positions[position]`, for a list that is not empty.
    fn through_positions(&mut self, positions: &[usize], position: TermId) -> TermId {
        if positions.iter().copied().eq(0..positions.len()) {
            return position;
        }
        let positions: Vec<_> = positions.iter().map(|&position| self.terms.int(position as i64)).collect();
        let positions = self.terms.fixed_list(&positions);
        self.terms.at(positions, position)
    }

    /// A general dictionary with each entry replaced. Distinct keys must stay distinct.
    pub(super) fn map_entries(
        &mut self,
        dictionary: TermId,
        change: impl FnOnce(&mut Self, TermId, TermId) -> Outcome<(TermId, TermId)>,
    ) -> Outcome<TermId> {
        let (clauses, key, value) = match self.terms.view(dictionary) {
            (Op::Entry, &[key, value]) => (Vec::new(), key, value),
            _ => {
                let items = self.stored_items(dictionary)?;
                if self.terms.ty(items).element() == Some(&Type::Never) {
                    return Ok(dictionary);
                }
                let (clause, item) = self.each(items, "entry");
                (vec![clause], self.terms.field(item, 0), self.terms.field(item, 1))
            }
        };
        let (key, value) = change(self, key, value)?;
        let value = self.settle(value)?;
        let entry = self.terms.add(Op::Entry, &[key, value]);
        Ok(self.terms.fold(Monoid::Disjoint, &clauses, entry))
    }

    /// A clause over the positions of a list, and the element there.
    pub(super) fn each(&mut self, list: TermId, name: &str) -> ((Clause, TermId), TermId) {
        let count = self.length(list);
        let var = self.terms.fresh_index(count, name);
        self.terms.goes_through(var, list);
        let position = self.terms.var(var);
        ((Clause::For(var), count), self.element(list, position))
    }

    /// Whether a dictionary has a key, and the value there, which is all zeros if it does not.
    pub(super) fn find(&mut self, dictionary: TermId, key: TermId) -> Outcome<(TermId, TermId)> {
        if let Some(shaped) = self.shaped.get(&dictionary).copied().filter(|shaped| shaped.zero_if_absent) {
            let (found, value) = self.find(shaped.dense, key)?;
            return Ok((self.and(found, shaped.present), value));
        }
        match self.ty(dictionary) {
            Type::List(value, Extent::Keys(keys)) => {
                let (found, position) = self.position_of_key(&keys, key)?;
                let (element, zero) = (self.terms.at(dictionary, position), self.terms.zero((*value).clone()));
                Ok((found, self.terms.if_else(found, element, zero)))
            }
            Type::Dict(own, value) if *own != Type::Never => self.find_hashed(dictionary, &own, &value, key),
            Type::Record(fields) => {
                let (found, _) = self.position_of_key(&names_in(&fields), key)?;
                if self.terms.as_bool(found) == Some(false) {
                    return Ok((found, self.terms.zero(Type::Never)));
                }
                Ok((found, self.pick(dictionary, &fields, key)?))
            }
            _ => Ok((self.terms.bool(false), self.terms.zero(Type::Never))),
        }
    }

    fn find_hashed(&mut self, dictionary: TermId, own: &Type, value: &Type, key: TermId) -> Outcome<(TermId, TermId)> {
        let key = self.key(key)?;
        let (present, key) = match own {
            Type::Optional(_) => (self.terms.bool(true), key),
            _ => self.open_optional(key),
        };
        let Some(common) = widest(own, self.terms.ty(key)) else {
            let title = format!("these keys are of type {}, not {}", shown(own), shown(self.terms.ty(key)));
            return Err(self.error(title, "no key can match").into());
        };
        let operands = [self.widen(dictionary, &Type::dict(common.clone(), value.clone()))?, self.widen(key, &common)?];
        let (found, null) = (self.terms.add(Op::Get, &operands), self.terms.zero(Type::optional(value.clone())));
        let found = self.terms.if_else(present, found, null);
        Ok(self.open_optional(found))
    }

    /// Whether a key is among these, and its position, which is 0 if it is not.
    pub(super) fn position_of_key(&mut self, keys: &[Name], key: TermId) -> Outcome<(TermId, TermId)> {
        let positions = positions_of(keys);
        match if *self.terms.ty(key) == Type::Text { self.names_of(key) } else { Names::Unknown } {
            Names::One(name) => {
                let position = positions.get(&*name);
                Ok((self.terms.bool(position.is_some()), self.terms.int(position.map_or(0, |&at| at as i64))))
            }
            Names::Each(var, names) if !names.is_empty() => {
                let step = self.terms.var(var);
                let found: Vec<_> = names.iter().map(|name| self.terms.bool(positions.contains_key(&**name))).collect();
                let found = if found.iter().all(|&flag| flag == found[0]) {
                    found[0]
                } else {
                    let flags = self.terms.fixed_list(&found);
                    self.terms.at(flags, step)
                };
                let order: Vec<_> = names.iter().map(|name| positions.get(&**name).copied().unwrap_or(0)).collect();
                Ok((found, self.through_positions(&order, step)))
            }
            _ => {
                let names = self.text_list(keys);
                let count = self.length(names);
                let var = self.terms.fresh_index(count, "key");
                let position = self.terms.var(var);
                let name = self.terms.at(names, position);
                let entry = self.terms.add(Op::Entry, &[name, position]);
                let directory = self.terms.fold(Monoid::Disjoint, &[(Clause::For(var), count)], entry);
                self.find_hashed(directory, &Type::Text, &Type::Int, key)
            }
        }
    }

    /// `dictionary[key]`
    pub(super) fn look_up(&mut self, dictionary: TermId, key: TermId) -> Outcome<TermId> {
        let (found, value) = self.find(dictionary, key)?;
        if has_zero(self.terms.ty(value)) {
            return self.zero_or_empty(value, |_| found);
        }
        let help = Some("`get(d, k)` gives `null` for an absent key, and `k in d` tests for one");
        let absent = match self.terms.ty(key) {
            Type::Bool | Type::Int | Type::Real | Type::Text => {
                self.failure("the key {} is not in this dictionary", help, &[key])
            }
            _ => self.failure("the key is not in this dictionary", help, &[]),
        };
        self.choose(found, value, absent)
    }

    /// A dictionary with one entry added or replaced.
    pub(super) fn insert(&mut self, dictionary: TermId, key: TermId, value: TermId) -> Outcome<TermId> {
        if let Type::List(_, Extent::Keys(keys)) = self.ty(dictionary) {
            let (found, position) = self.position_of_key(&keys, key)?;
            if self.terms.as_bool(found) == Some(true) {
                return self.replace(dictionary, position, value);
            }
        }
        let (key, value) = (self.key(key)?, self.settle(value)?);
        let entry = self.terms.add(Op::Entry, &[key, value]);
        let alike = self.unify(&[dictionary, entry], "the dictionary and its new entry")?;
        let Type::Dict(key_type, value_type) = self.ty(alike[0]) else {
            return Err(self.expected("a dictionary", dictionary).into());
        };
        let operands = [alike[0], self.widen(key, &key_type)?, self.widen(value, &value_type)?];
        Ok(self.terms.add(Op::Insert, &operands))
    }

    /// The set of the elements of a stream.
    pub(super) fn set_of(&mut self, stream: &Stream) -> Outcome<TermId> {
        let keys = self.leaf_terms(stream)?.into_iter().map(|key| self.key(key)).collect::<Outcome<Vec<_>>>()?;
        if keys.is_empty() {
            return Ok(self.terms.zero(Type::dict(Type::Never, Type::unit())));
        }
        let (keys, unit) = (self.unify(&keys, "the elements of this set")?, self.terms.tuple(&[]));
        let entries: Vec<_> = keys.into_iter().map(|key| self.terms.add(Op::Entry, &[key, unit])).collect();
        Ok(self.reduce(stream, &Monoid::Fields([].into()).by_key(), &entries))
    }
}
