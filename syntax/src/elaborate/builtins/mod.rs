//! The built-in functions: the few that need the compiler's help, and the prelude, which is written in rw.
//!
//! Names that start with `_` are visible only to the prelude.

mod accidents;
mod advice;
mod collections;
mod reductions;
mod scalars;
mod tables;

use std::rc::Rc;
use std::sync::{Arc, LazyLock, OnceLock};

use rw_ir::{FileId, Name, Prim, TermId, Type};

use super::calls::{Argument, Signature};
use super::generator::Stream;
use super::scope::Closure;
use super::{Elaborator, Outcome, Scope, Value};
use crate::ast::{Function, StatementKind};
pub use advice::{argument_advice, habit_advice, is_foreign_module, method_advice, table_advice};

/// The prelude is in no [`Sources`](crate::Sources): what happens in it is reported at the user's call.
pub const PRELUDE: FileId = FileId(u32::MAX);

#[derive(Clone, Copy)]
pub enum Builtin {
    Native(&'static Native),
    Prim(Prim),
}

/// A name, its parameters, and what a call gives. A `?` marks an optional parameter, and `...` takes any number.
pub struct Native(&'static str, &'static [&'static str], fn(&mut Elaborator, &Call) -> Outcome<TermId>);

fn natives() -> impl Iterator<Item = &'static Native> {
    [reductions::ALL, collections::ALL, tables::ALL, scalars::ALL].into_iter().flatten()
}

/// The operations that programs call as they are. The prelude reaches the others by a `_` and their names.
const PUBLIC_PRIMS: &[Prim] = {
    use Prim::*;
    &[
        Sqrt, Exp, Log, Log1p, Expm1, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Tanh, Erf, Lgamma, Lower, Upper, Trim,
        Contains, StartsWith, EndsWith, Like,
    ]
};

/// A function of the prelude. Each is parsed by itself on first use, so a program pays only for those that it calls.
struct Definition {
    name: &'static str,
    text: &'static str,
    function: OnceLock<Option<Arc<Function>>>,
}

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let files = [include_str!("general.rw"), include_str!("algebra.rw"), include_str!("random.rw")];
    let texts = files.into_iter().flat_map(|file| file.split("\nfn ").skip(1));
    texts
        .filter_map(|text| Some(Definition { name: text.split_once('(')?.0, text, function: OnceLock::new() }))
        .collect()
});

impl Definition {
    fn function(&self) -> Option<Arc<Function>> {
        let parse = || match crate::parse(PRELUDE, &format!("fn {}", self.text)).ok()?.statements.pop()?.kind {
            StatementKind::Function { function, .. } => Some(function),
            _ => None,
        };
        self.function.get_or_init(parse).clone()
    }
}

pub fn public_names<'a>() -> impl Iterator<Item = &'a str> {
    let names = natives().map(|native| native.0).chain(DEFINITIONS.iter().map(|definition| definition.name));
    names.chain(PUBLIC_PRIMS.iter().map(|prim| prim.name())).chain(["pi"]).filter(|name| !name.starts_with('_'))
}

/// The arguments of a native function.
pub struct Call {
    name: &'static str,
    /// Those of the required parameters, then those of `...`.
    arguments: Vec<Argument>,
    options: Vec<(&'static str, Argument)>,
}

impl Call {
    fn option(&self, name: &str) -> Option<&Argument> {
        self.options.iter().find(|(own, _)| *own == name).map(|(_, argument)| argument)
    }
}

impl std::ops::Index<usize> for Call {
    type Output = Argument;

    fn index(&self, position: usize) -> &Argument {
        &self.arguments[position]
    }
}

/// Each of these reports its errors at the argument.
impl Argument {
    fn term(&self, cx: &mut Elaborator) -> Outcome<TermId> {
        cx.at(self.span, |cx| cx.term_of(&self.value))
    }

    /// What `read` makes of a value that is not missing.
    fn read<T>(&self, cx: &mut Elaborator, read: impl FnOnce(&mut Elaborator, TermId) -> Outcome<T>) -> Outcome<T> {
        cx.at(self.span, |cx| cx.present_term_of(&self.value).and_then(|term| read(cx, term)))
    }

    fn present(&self, cx: &mut Elaborator) -> Outcome<TermId> {
        self.read(cx, |_, term| Ok(term))
    }

    fn scalar(&self, cx: &mut Elaborator, ty: &Type) -> Outcome<TermId> {
        self.read(cx, |cx, term| cx.scalar(term, ty))
    }

    fn list(&self, cx: &mut Elaborator) -> Outcome<TermId> {
        cx.at(self.span, |cx| cx.iterable(&self.value))
    }

    fn stream(&self, cx: &mut Elaborator) -> Outcome<Rc<Stream>> {
        cx.at(self.span, |cx| cx.stream_of(&self.value))
    }

    /// One string, or a list of them, known at compile time.
    fn names(&self, cx: &mut Elaborator) -> Outcome<Vec<Name>> {
        self.read(cx, |cx, term| {
            let list = if *cx.terms.ty(term) == Type::Text { cx.list_of(&[term])? } else { cx.iterable(&term.into())? };
            if !matches!(cx.terms.ty(list).element(), Some(Type::Text | Type::Never)) {
                return Err(cx.expected("a list of column names", term).into());
            }
            let help = "use literals, `param`s, `fields(t)`, or what is computed from them";
            cx.known_texts(list).ok_or_else(|| cx.not_known(list, "the names of columns", help))
        })
    }
}

impl Elaborator<'_> {
    pub(super) fn builtin(&mut self, name: &str) -> Option<Value> {
        if name == "pi" {
            return Some(self.terms.real(std::f64::consts::PI).into());
        }
        if let Some(native) = natives().find(|native| native.0 == name) {
            return Some(Value::Builtin(Builtin::Native(native)));
        }
        if let Some(definition) = DEFINITIONS.iter().find(|definition| definition.name == name) {
            let closure =
                Closure { name: Some(name.into()), function: definition.function()?, scope: Scope::default() };
            return Some(Value::Function(Rc::new(closure)));
        }
        let (prims, name) = name.strip_prefix('_').map_or((PUBLIC_PRIMS, name), |name| (Prim::ALL, name));
        prims.iter().find(|prim| prim.name() == name).map(|&prim| Value::Builtin(Builtin::Prim(prim)))
    }

    pub(super) fn call_builtin(&mut self, builtin: Builtin, arguments: Vec<Argument>) -> Outcome<TermId> {
        match builtin {
            Builtin::Native(native) => {
                let call = self.match_call(native.0, native.1, arguments)?;
                let result = native.2(self, &call)?;
                self.check_type_size(result)
            }
            Builtin::Prim(prim) => {
                let call = self.match_call(prim.name(), &["a", "b", "c"][..prim.operands().len()], arguments)?;
                scalars::apply(self, prim, &call)
            }
        }
    }

    fn match_call(&self, name: &'static str, written: &[&'static str], arguments: Vec<Argument>) -> Outcome<Call> {
        let named = written.iter().filter(|&&parameter| parameter != "...");
        let parameters: Vec<_> = named.map(|own| (own.trim_end_matches('?'), own.ends_with('?'))).collect();
        let rest_after = written.iter().position(|&parameter| parameter == "...");
        let signature = Signature { name, parameters: parameters.clone(), rest_after };
        let (matched, rest) = self.match_arguments(&signature, arguments)?;
        let mut call = Call { name, arguments: Vec::new(), options: Vec::new() };
        for ((parameter, optional), argument) in parameters.into_iter().zip(matched) {
            if optional {
                call.options.extend(argument.map(|argument| (parameter, argument)));
            } else {
                call.arguments.extend(argument);
            }
        }
        call.arguments.extend(rest);
        Ok(call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_of_the_prelude_parses() {
        let broken: Vec<_> = DEFINITIONS.iter().filter(|own| own.function().is_none()).map(|own| own.name).collect();
        assert_eq!(broken, [""; 0]);
    }
}
