//! What a match says that a rule's type variables are.

use rw_ir::{Name, Op, Type};

#[derive(Clone, Default)]
pub struct TypeBindings(Vec<(char, Type)>);

impl TypeBindings {
    fn get(&self, letter: char) -> Option<&Type> {
        self.0.iter().find(|(own, _)| *own == letter).map(|(_, ty)| ty)
    }

    /// Whether a pattern of the first type can stand for a term of the second. It binds the variables that it meets.
    pub fn admit(&mut self, pattern: &Type, ty: &Type) -> bool {
        let mut fields = || pattern.fields().zip(ty.fields()).all(|(pattern, ty)| self.admit(pattern, ty));
        match (pattern, ty) {
            (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len() && fields(),
            (Type::Record(a), Type::Record(b)) => a.iter().map(|own| &own.0).eq(b.iter().map(|own| &own.0)) && fields(),
            (Type::Optional(a), Type::Optional(b)) => self.admit(a, b),
            (Type::List(a, _), Type::List(b, _)) => {
                self.admit(a, b) && pattern.length().is_none_or(|n| ty.length() == Some(n))
            }
            (Type::Dict(j, a), Type::Dict(k, b)) => self.admit(j, k) && self.admit(a, b),
            (&Type::Variable(letter), _) => {
                if self.get(letter).is_none() {
                    self.0.push((letter, ty.clone()));
                }
                self.get(letter) == Some(ty)
            }
            _ => pattern == ty,
        }
    }

    /// An operator of a pattern, with the program's types. `None` if it names a variable that is not bound.
    pub fn operator(&self, op: Op) -> Option<Op> {
        Some(match op {
            Op::Zero(ty) => Op::Zero(self.instance(&ty)?),
            Op::Cast(ty) => Op::Cast(self.instance(&ty)?),
            Op::Fail(fault, ty) => Op::Fail(fault, self.instance(&ty)?),
            Op::Tag(tag, ty) => Op::Tag(tag, self.instance(&ty)?),
            Op::Identity(monoid, ty) => Op::Identity(monoid, self.instance(&ty)?),
            op => op,
        })
    }

    fn instance(&self, pattern: &Type) -> Option<Type> {
        let named = |parts: &[(Name, Type)]| -> Option<_> {
            parts.iter().map(|(name, ty)| Some((name.clone(), self.instance(ty)?))).collect()
        };
        Some(match pattern {
            Type::Variable(letter) => self.get(*letter)?.clone(),
            Type::Optional(payload) => Type::optional(self.instance(payload)?),
            Type::Tuple(fields) => Type::Tuple(fields.iter().map(|ty| self.instance(ty)).collect::<Option<_>>()?),
            Type::Record(fields) => Type::Record(named(fields)?),
            Type::Variant(tags) => Type::Variant(named(tags)?),
            Type::List(element, extent) => Type::list(self.instance(element)?, extent.clone()),
            Type::Dict(key, value) => Type::dict(self.instance(key).filter(Type::is_key)?, self.instance(value)?),
            scalar => scalar.clone(),
        })
    }
}
