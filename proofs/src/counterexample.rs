//! Z3's models, as values for a law's parameters that the interpreter can run.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use rw_ir::{Name, Op, TermId, Terms, Type, Value, print};
use z3::Model;
use z3::ast::Ast;

use crate::symbolic::{Application, Symbolic};

/// Differences below this, relative to the values, may be only rounding.
const ROUNDING: f64 = 1e-9;
const FUEL: u64 = 1_000_000;

/// A case in which the interpreter finds that two sides differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// Such as `a = 2.0`, `c = [0, 1]` and `f(0) = 1.5`.
    pub values: Vec<String>,
    /// A value, or `undefined`.
    pub left: String,
    pub right: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.values.is_empty() {
            write!(out, "with {}, ", self.values.join(", "))?;
        }
        write!(out, "the left side is {} and the right side is {}", self.left, self.right)
    }
}

/// The parameters' values in one model.
pub struct Case {
    terms: Terms,
    /// For each parameter, its result for each list of arguments. Elsewhere it is zero.
    tables: BTreeMap<Name, Vec<(Vec<TermId>, TermId)>>,
    replaced: FxHashMap<TermId, TermId>,
}

impl Case {
    pub fn read(terms: &Terms, roots: &[TermId], applications: &[Application], model: &Model) -> Option<Case> {
        let mut case = Case { terms: terms.clone(), tables: BTreeMap::new(), replaced: FxHashMap::default() };
        for term in roots.iter().flat_map(|&root| terms.reachable(root)) {
            let (Op::Given(name, ty), args) = terms.view(term) else { continue };
            let mut table: Vec<(Vec<TermId>, TermId)> = Vec::new();
            for application in applications.iter().filter(|application| application.name == *name) {
                let arguments = application.arguments.iter().zip(args);
                let arguments = arguments.map(|(value, &arg)| case.literal(value, terms.ty(arg), model));
                let arguments = arguments.collect::<Option<Vec<_>>>()?;
                if table.iter().all(|(known, _)| *known != arguments) {
                    table.push((arguments, case.literal(&application.result, ty, model)?));
                }
            }
            case.tables.insert(name.clone(), table);
        }
        Some(case)
    }

    fn literal(&mut self, value: &Symbolic, ty: &Type, model: &Model) -> Option<TermId> {
        let holds = |condition| model.eval::<z3::ast::Bool>(&condition, true)?.as_bool();
        let number = |value: &Symbolic| model.eval(&value.int(), true)?.as_i64();
        let (op, args) = match ty {
            Type::Bool => (Op::Bool(holds(value.bool())?), Vec::new()),
            Type::Int => (Op::Int(number(value)?), Vec::new()),
            Type::Date | Type::Timestamp | Type::Variable(_) => {
                (Op::Cast(ty.clone()), vec![self.terms.int(number(value)?)])
            }
            Type::Real => (Op::Real(real_in(value, model)?.to_bits()), Vec::new()),
            Type::Text => (Op::Text(text_near(real_in(value, model)?).into()), Vec::new()),
            Type::Never => (Op::Zero(Type::Never), Vec::new()),
            Type::Optional(_) if !holds(value.is_some())? => (Op::Zero(ty.clone()), Vec::new()),
            Type::Optional(payload) => (Op::Some, vec![self.literal(value.payload(), payload, model)?]),
            Type::Tuple(_) | Type::Record(_) => {
                let fields = value.fields().iter().zip(ty.fields()).map(|(field, ty)| self.literal(field, ty, model));
                let op = match ty {
                    Type::Record(fields) => Op::Record(fields.iter().map(|(name, _)| name.clone()).collect()),
                    _ => Op::Tuple,
                };
                (op, fields.collect::<Option<_>>()?)
            }
            Type::Variant(tags) => {
                let tag = usize::try_from(number(&value.fields()[0])?).ok()?;
                (Op::Tag(tag, ty.clone()), vec![self.literal(value.fields().get(tag + 1)?, &tags.get(tag)?.1, model)?])
            }
            Type::List(element, extent) => {
                let mut elements = Vec::new();
                for (present, value) in value.list().entries().ok()? {
                    if holds(present)? {
                        elements.push(self.literal(&value, element, model)?);
                    }
                }
                (if elements.is_empty() { Op::Zero(ty.clone()) } else { Op::List(extent.clone()) }, elements)
            }
            Type::Dict(key_type, value_type) => {
                let mut dict = self.terms.zero(ty.clone());
                for key in value.dict().keys()? {
                    let entry = value.dict().get(&key);
                    if holds(entry.is_some())? {
                        let key = self.literal(&key, key_type, model)?;
                        let value = self.literal(entry.payload(), value_type, model)?;
                        dict = self.terms.intern(Op::Insert, &[dict, key, value]);
                    }
                }
                return Some(dict);
            }
        };
        Some(self.terms.intern(op, &args))
    }

    /// The term with each parameter replaced by its value, if nothing unknown is left then.
    pub fn close(&mut self, root: TermId) -> Option<TermId> {
        for term in self.terms.reachable(root) {
            let args: Vec<_> = self.terms.args(term).iter().map(|arg| self.replaced[arg]).collect();
            let replacement = match self.terms.op(term).clone() {
                _ if self.replaced.contains_key(&term) => continue,
                Op::Given(name, ty) => {
                    let mut result = self.terms.zero(ty);
                    for (arguments, value) in self.tables.get(&name)?.clone() {
                        let (given, listed) = (self.terms.tuple(&args), self.terms.tuple(&arguments));
                        let entry = self.terms.intern(Op::Entry, &[listed, value]);
                        let found = self.terms.ty(listed).is_key().then(|| self.terms.intern(Op::Get, &[entry, given]));
                        let matches = self.terms.intern(Op::IsSome, &[found?]);
                        result = self.terms.intern(Op::If, &[matches, value, result]);
                    }
                    result
                }
                op => self.terms.intern(op, &args),
            };
            self.replaced.insert(term, replacement);
        }
        let closed = self.replaced[&root];
        (!self.terms.reads_data(closed) && self.terms.free(closed).is_empty()).then_some(closed)
    }

    /// Makes a parameter stand for the value of a closed term.
    pub fn supply(&mut self, parameter: TermId, value: TermId) {
        self.replaced = FxHashMap::from_iter([(parameter, value)]);
    }

    /// `None` if a closed term is undefined: it fails, or has a real that is not finite.
    pub fn run(&self, closed: TermId) -> Option<Value> {
        rw_interp::constant_within(&self.terms, closed, FUEL).filter(|value| are_close(value, value))
    }

    /// The counterexample, if two closed terms do differ.
    pub fn compare(&self, left: TermId, right: TermId) -> Option<Counterexample> {
        let sides = [left, right].map(|side| self.run(side));
        match &sides {
            [None, None] => return None,
            [Some(a), Some(b)] if are_close(a, b) => return None,
            _ => {}
        }
        let [left, right] =
            sides.map(|side| side.map_or("undefined".to_string(), |value| shown(&value, self.terms.ty(left))));
        let show = |&term: &TermId| self.run(term).map(|value| shown(&value, self.terms.ty(term))).unwrap_or_default();
        let mut values = Vec::new();
        for (name, table) in &self.tables {
            values.extend(table.iter().map(|(arguments, result)| match arguments.as_slice() {
                [] => format!("{name} = {}", show(result)),
                _ => format!("{name}({}) = {}", joined(arguments.iter().map(show)), show(result)),
            }));
        }
        Some(Counterexample { values, left, right })
    }
}

fn real_in(value: &Symbolic, model: &Model) -> Option<f64> {
    let real = model.eval(&value.real(), true)?;
    let is_number = real.num_children() == 0;
    is_number.then(|| real.approx(30).parse().ok()).flatten()
}

/// The start of the text that [`Symbolic::text`] gives this fraction, as far as it is printable.
fn text_near(mut fraction: f64) -> String {
    if !(0.0..1.0).contains(&fraction) {
        return format!("text {fraction}");
    }
    let next = || {
        let digit = (fraction * 257.0 + 1e-3).floor();
        fraction = fraction * 257.0 - digit;
        (digit >= 1.0).then(|| char::from(((digit - 1.0) as u8).clamp(b' ', b'~')))
    };
    std::iter::from_fn(next).take(5).collect()
}

/// Equal but for rounding, and finite.
fn are_close(a: &Value, b: &Value) -> bool {
    let each = |a: &[Value], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_close(a, b));
    match (a, b) {
        (Value::Real(a), Value::Real(b)) => (a - b).abs() / a.abs().max(b.abs()).max(1.0) <= ROUNDING,
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => are_close(a, b),
        (Value::Variant(s, a), Value::Variant(t, b)) => s == t && are_close(a, b),
        (Value::Fields(a), Value::Fields(b)) => each(a, b),
        (Value::List(a), Value::List(b)) => each(a, b),
        (Value::Dict(a), Value::Dict(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| are_close(a.0, b.0) && are_close(a.1, b.1))
        }
        _ => a == b,
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// A value as it is written in a program. Dates, timestamps and the values of type variables are numbers.
fn shown(value: &Value, ty: &Type) -> String {
    match (value, ty) {
        (Value::Bool(value), _) => value.to_string(),
        (Value::Int(value), _) => value.to_string(),
        (Value::Real(value), _) => print::real(*value),
        (Value::Text(value), _) => format!("{value:?}"),
        (Value::Optional(Some(payload)), Type::Optional(ty)) => shown(payload, ty),
        (Value::Fields(values), Type::Record(fields)) => {
            let fields = values.iter().zip(fields.iter());
            format!("{{{}}}", joined(fields.map(|(value, (name, ty))| format!("{name} = {}", shown(value, ty)))))
        }
        (Value::Fields(values), _) => format!("({})", joined(values.iter().zip(ty.fields()).map(|(v, t)| shown(v, t)))),
        (Value::Variant(tag, payload), Type::Variant(tags)) => match &tags[*tag] {
            (name, ty) if ty.is_unit() => format!("@{name}"),
            (name, ty) => format!("@{name}({})", shown(payload, ty)),
        },
        (Value::List(values), Type::List(ty, _)) => format!("[{}]", joined(values.iter().map(|v| shown(v, ty)))),
        (Value::Dict(entries), Type::Dict(key, value)) => {
            format!("{{{}}}", joined(entries.iter().map(|(k, v)| format!("{}: {}", shown(k, key), shown(v, value)))))
        }
        _ => "null".to_string(),
    }
}
