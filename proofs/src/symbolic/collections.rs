//! Lists and dictionaries: listed if their size has a bound, and otherwise a formula in the position or the key.

use std::rc::Rc;

use rw_ir::Type;
use z3::ast::{Bool, Dynamic, Int};

use super::{Symbolic, Unsupported};
use crate::logic::{all, and, any, choose, folded, implies, in_range, int, less, not, or, truth};

#[derive(Clone, Debug)]
pub struct List {
    pub length: Int,
    /// A bound on the length.
    pub capacity: Option<usize>,
    elements: Elements,
}

#[derive(Clone, Debug)]
enum Elements {
    /// At least one, even if the capacity is 0. Those from the length on mean nothing.
    Listed(Vec<Symbolic>),
    Formula(Int, Symbolic),
}

impl List {
    fn value(length: Int, capacity: Option<usize>, elements: Elements) -> Symbolic {
        Symbolic::List(Rc::new(List { length, capacity, elements }))
    }

    pub fn repeated(element: Symbolic, count: usize) -> Symbolic {
        List::tabulate(int(count), Some(count), |_| element.clone())
    }

    /// The first `length` of the elements, of which there is at least one.
    pub fn listed(length: Int, elements: Vec<Symbolic>) -> Symbolic {
        List::value(length, Some(elements.len()), Elements::Listed(elements))
    }

    /// The list that has `element` at the position `position`, which is a variable.
    pub(super) fn formula(length: Int, position: Int, element: Symbolic) -> Symbolic {
        List::value(length, None, Elements::Formula(position, element))
    }

    pub fn tabulate(length: Int, capacity: Option<usize>, mut element: impl FnMut(&Int) -> Symbolic) -> Symbolic {
        let Some(most) = capacity else {
            let position = Int::fresh_const("#position");
            return List::formula(length, position.clone(), element(&position));
        };
        List::value(length, capacity, Elements::Listed((0..most.max(1)).map(|at| element(&int(at))).collect()))
    }

    /// Out of range, some value of the right type.
    pub fn at(&self, position: &Int) -> Symbolic {
        match &self.elements {
            Elements::Formula(variable, element) => element.substituted(&[variable.into()], &[position.into()]),
            Elements::Listed(elements) => match position.as_i64() {
                Some(at) => elements.get(at as usize).unwrap_or(&elements[0]).clone(),
                None => elements.iter().enumerate().skip(1).fold(elements[0].clone(), |rest, (at, element)| {
                    Symbolic::choose(&position.eq(int(at)), element, &rest)
                }),
            },
        }
    }

    /// Each element that the list may have, with the condition that it does.
    pub fn entries(&self) -> Result<Vec<(Bool, Symbolic)>, Unsupported> {
        let capacity = self.capacity.ok_or(Unsupported("the order of a list of any length"))?;
        Ok((0..capacity).map(|at| (less(&int(at), &self.length), self.at(&int(at)))).collect())
    }

    pub(super) fn capacity_with(&self, other: &List, join: fn(usize, usize) -> usize) -> Option<usize> {
        Some(join(self.capacity?, other.capacity?))
    }

    pub(super) fn map(&self, change: &mut dyn FnMut(&Dynamic) -> Dynamic) -> Symbolic {
        let elements = match &self.elements {
            Elements::Listed(elements) => Elements::Listed(elements.iter().map(|each| each.map(change)).collect()),
            Elements::Formula(position, element) => Elements::Formula(position.clone(), element.map(change)),
        };
        List::value(Symbolic::Scalar(change(&(&self.length).into())).int(), self.capacity, elements)
    }

    pub(super) fn concat(&self, other: &List) -> Symbolic {
        List::tabulate(folded(&self.length + &other.length), self.capacity_with(other, usize::saturating_add), |at| {
            Symbolic::choose(&less(at, &self.length), &self.at(at), &other.at(&folded(at - &self.length)))
        })
    }

    pub(super) fn replace(&self, position: &Int, value: &Symbolic) -> Symbolic {
        List::tabulate(self.length.clone(), self.capacity, |at| {
            Symbolic::choose(&folded(at.eq(position)), value, &self.at(at))
        })
    }

    pub(super) fn sort(&self, descending: &[bool]) -> Result<Symbolic, Unsupported> {
        let precedes = |a: &Symbolic, b: &Symbolic| {
            let fields = a.fields().iter().zip(b.fields()).zip(descending).rev();
            fields.fold(truth(false), |later, ((a, b), &descending)| {
                or(&if descending { b.precedes(a) } else { a.precedes(b) }, &and(&a.equals(b), &later))
            })
        };
        Ok(sorted(&self.entries()?, &self.at(&int(0)), precedes))
    }

    pub(super) fn equals(&self, other: &List) -> Bool {
        let positions = match self.capacity_with(other, usize::min) {
            Some(capacity) => (0..capacity).map(int).collect(),
            None => vec![Int::fresh_const("#position")],
        };
        let alike = |at: Int| implies(&in_range(&at, &self.length), &self.at(&at).equals(&other.at(&at)));
        and(&folded(self.length.eq(&other.length)), &all(positions.into_iter().map(alike)))
    }
}

fn count(conditions: impl Iterator<Item = Bool>) -> Int {
    conditions.fold(int(0), |total, condition| folded(total + choose(&condition, &int(1), &int(0))))
}

/// The entries that are present, sorted stably. The place of each is the number of those that go before it.
fn sorted(
    entries: &[(Bool, Symbolic)],
    filler: &Symbolic,
    precedes: impl Fn(&Symbolic, &Symbolic) -> Bool,
) -> Symbolic {
    let place = |(at, (_, entry)): (usize, &(Bool, Symbolic))| {
        count(entries.iter().enumerate().filter(|(from, _)| *from != at).map(|(from, (present, other))| {
            and(present, &if from < at { not(&precedes(entry, other)) } else { precedes(other, entry) })
        }))
    };
    let places: Vec<_> = entries.iter().enumerate().map(place).collect();
    List::tabulate(count(entries.iter().map(|(present, _)| present.clone())), Some(entries.len()), |at| {
        entries.iter().zip(&places).fold(filler.clone(), |rest, ((present, entry), place)| {
            Symbolic::choose(&and(present, &folded(place.eq(at))), entry, &rest)
        })
    })
}

#[derive(Clone, Debug)]
pub struct Dict {
    pub(super) key_type: Type,
    null: Symbolic,
    entries: Entries,
}

/// The values are optionals.
#[derive(Clone, Debug)]
enum Entries {
    /// Keys that turn out equal have equal values.
    Listed(Vec<(Symbolic, Symbolic)>),
    Formula(Symbolic, Symbolic),
}

impl Dict {
    pub(super) fn empty(key: &Type, value: &Type) -> Dict {
        Dict { key_type: key.clone(), null: Symbolic::null(value), entries: Entries::Listed(Vec::new()) }
    }

    pub(super) fn listed(key: &Type, value: &Type, entries: Vec<(Symbolic, Symbolic)>) -> Symbolic {
        Dict::empty(key, value).with(Entries::Listed(entries))
    }

    fn with(&self, entries: Entries) -> Symbolic {
        Symbolic::Dict(Rc::new(Dict { key_type: self.key_type.clone(), null: self.null.clone(), entries }))
    }

    /// A dictionary of this type, with no keys but these if they are given.
    pub(super) fn tabulate(&self, keys: Option<Vec<Symbolic>>, mut get: impl FnMut(&Symbolic) -> Symbolic) -> Symbolic {
        let mut entry = |key: Symbolic| {
            let value = get(&key);
            (key, value)
        };
        self.with(match keys {
            Some(keys) => Entries::Listed(keys.into_iter().map(entry).collect()),
            None => {
                let (key, value) = entry(Symbolic::zero(&self.key_type).fresh_like());
                Entries::Formula(key, value)
            }
        })
    }

    /// An optional.
    pub fn get(&self, key: &Symbolic) -> Symbolic {
        match &self.entries {
            Entries::Formula(variables, value) => value.substituted(&variables.scalars(), &key.scalars()),
            Entries::Listed(entries) => entries
                .iter()
                .fold(self.null.clone(), |rest, (at, value)| Symbolic::choose(&at.equals(key), value, &rest)),
        }
    }

    /// The keys that it may have, if they can be listed.
    pub fn keys(&self) -> Option<Vec<Symbolic>> {
        let Entries::Listed(entries) = &self.entries else { return None };
        Some(entries.iter().map(|(key, _)| key.clone()).collect())
    }

    fn keys_with(&self, other: &Dict) -> Option<Vec<Symbolic>> {
        let mut keys = self.keys()?;
        for key in other.keys()? {
            if !keys.iter().any(|known| known.equals(&key).as_bool() == Some(true)) {
                keys.push(key);
            }
        }
        Some(keys)
    }

    /// `join` takes and gives optionals, and gives `null` for two of them.
    pub(super) fn merge(&self, other: &Dict, mut join: impl FnMut(&Symbolic, &Symbolic) -> Symbolic) -> Symbolic {
        self.tabulate(self.keys_with(other), |key| join(&self.get(key), &other.get(key)))
    }

    pub(super) fn map(&self, change: &mut dyn FnMut(&Dynamic) -> Dynamic) -> Symbolic {
        self.with(match &self.entries {
            Entries::Formula(key, value) => Entries::Formula(key.clone(), value.map(change)),
            Entries::Listed(entries) => {
                Entries::Listed(entries.iter().map(|(key, value)| (key.map(change), value.map(change))).collect())
            }
        })
    }

    /// The `(key, value)` tuples, in order.
    pub fn items(&self) -> Result<Symbolic, Unsupported> {
        let Entries::Listed(entries) = &self.entries else {
            return Err(Unsupported("the entries of a dictionary of any size"));
        };
        let item = |(at, (key, value)): (usize, &(Symbolic, Symbolic))| {
            let repeated = any(entries[..at].iter().map(|(earlier, _)| earlier.equals(key)));
            (and(&value.is_some(), &not(&repeated)), Symbolic::tuple([key.clone(), value.payload().clone()]))
        };
        let items: Vec<_> = entries.iter().enumerate().map(item).collect();
        let filler = Symbolic::tuple([Symbolic::zero(&self.key_type), self.null.payload().clone()]);
        Ok(sorted(&items, &filler, |a, b| a.fields()[0].precedes(&b.fields()[0])))
    }

    pub(super) fn equals(&self, other: &Dict) -> Bool {
        let keys = self.keys_with(other).unwrap_or_else(|| vec![Symbolic::zero(&self.key_type).fresh_like()]);
        all(keys.iter().map(|key| self.get(key).equals(&other.get(key))))
    }
}
