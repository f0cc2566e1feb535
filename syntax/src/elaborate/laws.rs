//! Rules and inverses. Each parameter becomes an [`Op::Given`], and the rest is elaborated as any expression is.

use std::rc::Rc;

use rw_ir::{Extent, Inverse, Law, Name, Op, Span, TermId, Type};

use super::calls::{Argument, Signature};
use super::declarations::{SCALAR_TYPES, scalar_type};
use super::scope::Unknown;
use super::stop::{Cause, counted, listed, shown};
use super::unknown::advised;
use super::widen::widest;
use super::{Elaborator, Outcome, Scope, Stop, Value};
use crate::ast::{self, Expr, TypeExpr, TypeKind, Typed};
use crate::{Diagnostic, did_you_mean};

impl Elaborator<'_> {
    /// A rule of the program. It is applied from its text, so a match of its left side must fix every parameter.
    pub(super) fn rule(&mut self, scope: &Scope, rule: &ast::Rule) -> Outcome<()> {
        let mut earlier = self.terms.laws.iter();
        if let Some(first) = earlier.find(|law| law.name == rule.name.name && law.span.file == rule.name.span.file) {
            let error = refusal(format!("there is already a rule `{}`", first.name), rule.name.span, "named again");
            return Err(error.secondary(first.span, "first named here").help("rename one of them").into());
        }
        let law = self.law(scope, rule)?;
        let matched = self.parameters_in(law.left);
        let others = [(law.right, Some(&rule.right)), (law.condition, rule.condition.as_ref())];
        for Typed { name, .. } in rule.parameters.iter().filter(|own| !matched.contains(&own.name.name)) {
            if let Some((_, Some(user))) =
                others.iter().find(|(term, _)| self.parameters_in(*term).contains(&name.name))
            {
                let title = format!("the left side of this rule does not depend on `{}`", name.name);
                let error = refusal(title, user.span, "but this does").secondary(rule.left.span, "the left side");
                return Err(error.help("a parameter gets its value by matching the left side").into());
            }
            if !self.is_word_of(&name.name, &rule.left) {
                let error = refusal(format!("the parameter `{}` is not used", name.name), name.span, "declared here");
                return Err(error.help("use it on the left side, or remove it").into());
            }
        }
        self.terms.laws.push(law);
        Ok(())
    }

    pub(super) fn law(&mut self, scope: &Scope, rule: &ast::Rule) -> Outcome<Law> {
        let scope = self.with_parameters(scope, &rule.parameters)?;
        let (left, right) = (self.part_of_law(&scope, &rule.left)?, self.part_of_law(&scope, &rule.right)?);
        let Some(ty) = widest(&self.ty(left), &self.ty(right)) else {
            let [left, right] = [left, right].map(|side| format!("this has type {}", shown(self.terms.ty(side))));
            let error = refusal("the sides of this rule have different types", rule.right.span, right);
            return Err(error.secondary(rule.left.span, left).into());
        };
        let (left, right) = (self.widen(left, &ty)?, self.widen(right, &ty)?);
        let (left, right) = (self.fold(left), self.fold(right));
        let condition = self.side_condition(&scope, rule.condition.as_ref())?;
        Ok(Law { name: rule.name.name.clone(), span: rule.name.span, left, right, condition })
    }

    pub(super) fn inverse(&mut self, scope: &Scope, written: &ast::Inverse) -> Outcome<()> {
        let ast::Ident { name, span } = &written.function;
        let function = self.at(*span, |this| this.resolve(scope, name, *span));
        let function = advised(function, "define the function before its inverse")?;
        let own = self.argument_name(&function, written)?;
        let scope = self.with_parameters(scope, &written.parameters)?;
        let mut arguments = Vec::new();
        for Typed { name, .. } in &written.parameters {
            let value = self.resolve(&scope, &name.name, name.span)?;
            arguments.push(Argument { name: None, value, span: name.span });
        }
        let Some(last) = arguments.last_mut() else {
            let error = refusal("this inverse has no parameters", *span, "declared here");
            return Err(error.help("its last parameter stands for the function's result").into());
        };
        let place = last.span;
        let result = self.at(place, |this| this.term_of(&last.value))?;
        let inverse = self.part_of_law(&scope, &written.body)?;
        let argument = self.terms.add(Op::Given(own, self.ty(inverse)), &[]);
        last.value = argument.into();
        let applied = self.call(&function, arguments)?;
        let applied = self.term_of(&applied)?;
        self.check_reads_no_table(applied, *span)?;
        let (gives, declared) = (self.ty(applied), self.ty(result));
        if widest(&declared, &gives).as_ref() != Some(&declared) {
            let title = format!("`{name}` gives {}, but its inverse takes {}", shown(&gives), shown(&declared));
            let error = refusal(title, place, "this stands for the result");
            return Err(error
                .secondary(written.body.span, format!("this has type {}", shown(&self.ty(inverse))))
                .into());
        }
        let function = self.widen(applied, &declared)?;
        let condition = self.side_condition(&scope, written.condition.as_ref())?;
        let (name, span) = (name.clone(), *span);
        self.terms.inverses.push(Inverse { name, span, function, argument, inverse, result, condition });
        Ok(())
    }

    /// What to call the argument that an inverse gives back, if the function is one that it fits.
    fn argument_name(&self, function: &Value, written: &ast::Inverse) -> Outcome<Name> {
        let ast::Ident { name, span } = &written.function;
        let own = match function {
            Value::Function(closure) => {
                let (wanted, given) = (closure.function.parameters.len(), written.parameters.len());
                if wanted != given {
                    let title = format!("`{name}` has {}, but its inverse has {given}", counted(wanted, "parameter"));
                    let help = "an inverse has the function's parameters, with the result in place of the last";
                    return Err(refusal(title, *span, "declared here").help(help).into());
                }
                closure.function.parameters.last().and_then(|last| last.pattern.name())
            }
            Value::Builtin(_) => None,
            _ => return Err(refusal(format!("`{name}` is not a function"), *span, "so it has no inverse").into()),
        };
        let own = own.map_or("x", |own| own);
        let is_taken = written.parameters.iter().any(|other| &*other.name.name == own);
        Ok(if is_taken { format!("{own}'").into() } else { own.into() })
    }

    pub(super) fn call_unknown(&mut self, function: &Unknown, arguments: Vec<Argument>) -> Outcome<TermId> {
        let types: Vec<_> = function.parameters.iter().map(shown).collect();
        let parameters = types.iter().map(|ty| (ty.as_str(), false)).collect();
        let (matched, _) =
            self.match_arguments(&Signature { name: &function.name, parameters, rest_after: None }, arguments)?;
        let mut operands = Vec::new();
        for (argument, ty) in matched.into_iter().flatten().zip(&function.parameters) {
            operands.push(self.at(argument.span, |this| {
                let term = this.term_of(&argument.value)?;
                if widest(ty, this.terms.ty(term)).as_ref() != Some(ty) {
                    return Err(this.expected(&shown(ty), term).into());
                }
                this.widen(term, ty)
            })?);
        }
        Ok(self.terms.add(Op::Given(function.name.clone(), function.result.clone()), &operands))
    }

    fn with_parameters(&mut self, outer: &Scope, parameters: &[Typed]) -> Outcome<Scope> {
        let mut scope = outer.body();
        for (at, Typed { name, ty }) in parameters.iter().enumerate() {
            if let Some(first) = parameters[..at].iter().find(|other| other.name.name == name.name) {
                let error = refusal(format!("there are two parameters `{}`", name.name), name.span, "the second");
                return Err(error.secondary(first.name.span, "the first").into());
            }
            let value = match &ty.kind {
                TypeKind::Function(parameters, result) => Value::Unknown(Rc::new(Unknown {
                    name: name.name.clone(),
                    parameters: parameters.iter().map(value_type).collect::<Outcome<_>>()?,
                    result: value_type(result)?,
                })),
                _ => self.terms.add(Op::Given(name.name.clone(), value_type(ty)?), &[]).into(),
            };
            scope.define(name.name.clone(), name.span, value);
        }
        Ok(scope)
    }

    fn part_of_law(&mut self, scope: &Scope, expr: &Expr) -> Outcome<TermId> {
        let term = advised(self.term(scope, expr), "if it stands for any value, list it among the parameters")?;
        self.check_reads_no_table(term, expr.span)?;
        Ok(term)
    }

    fn side_condition(&mut self, scope: &Scope, condition: Option<&Expr>) -> Outcome<TermId> {
        let Some(condition) = condition else { return Ok(self.terms.bool(true)) };
        let term = self.part_of_law(scope, condition)?;
        match self.terms.ty(term) {
            Type::Bool => Ok(term),
            _ => Err(self.at(condition.span, |this| this.expected("a bool", term)).into()),
        }
    }

    fn check_reads_no_table(&self, term: TermId, span: Span) -> Outcome<()> {
        let mut parts = self.terms.reachable(term).into_iter();
        if parts.any(|part| matches!(self.terms.op(part), Op::Rows(_) | Op::Cell(_))) {
            let error = refusal("a rule or an inverse cannot depend on a table", span, "this reads one");
            return Err(error.help("it must hold for all data, so make the data a parameter").into());
        }
        Ok(())
    }

    fn parameters_in(&self, term: TermId) -> Vec<Name> {
        let name = |part| if let Op::Given(name, _) = self.terms.op(part) { Some(name.clone()) } else { None };
        self.terms.reachable(term).into_iter().filter_map(name).collect()
    }

    /// A parameter may be written and yet be gone from the term, as `b` is from `(a, b)[0]`.
    fn is_word_of(&self, name: &str, expr: &Expr) -> bool {
        let text = self.sources.snippet(expr.span).unwrap_or_default();
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
    }
}

fn refusal(title: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
    Diagnostic::error(title).label(span, label)
}

fn value_type(written: &TypeExpr) -> Outcome<Type> {
    let refuse = |title: String, help: String| {
        Stop::new(Cause::Text, refusal(title, written.span, "a parameter cannot have this type").help(help))
    };
    Ok(match &written.kind {
        TypeKind::Optional(payload) => match value_type(payload)? {
            optional @ Type::Optional(_) => optional,
            payload => Type::optional(payload),
        },
        TypeKind::Tuple(fields) => Type::Tuple(fields.iter().map(value_type).collect::<Outcome<_>>()?),
        TypeKind::Record(fields) => {
            let field = |field: &Typed| Ok((field.name.name.clone(), value_type(&field.ty)?));
            Type::Record(fields.iter().map(field).collect::<Outcome<_>>()?)
        }
        TypeKind::Function(..) => {
            return Err(refuse("a function cannot be part of a type".into(), "give it a parameter of its own".into()));
        }
        TypeKind::Named(name, parts) => {
            let parts = parts.iter().map(value_type).collect::<Outcome<Vec<_>>>()?;
            match (&**name, scalar_type(name), parts.as_slice()) {
                (_, Some(scalar), []) => scalar,
                (_, _, []) if let Ok(letter @ 'A'..='Z') = name.parse() => Type::Variable(letter),
                ("list", _, [element]) => Type::list(element.clone(), Extent::Any),
                ("set", _, [key]) if key.is_key() => Type::dict(key.clone(), Type::unit()),
                ("dict", _, [key, value]) if key.is_key() => Type::dict(key.clone(), value.clone()),
                ("list" | "set" | "dict", ..) => {
                    let help = "write `list[T]`, `set[K]` or `dict[K, V]`, where a key has no collection in it";
                    return Err(refuse(format!("these are not the parts of a `{name}`"), help.into()));
                }
                _ => {
                    let scalars = SCALAR_TYPES.map(|ty| ty.to_string());
                    let names = || scalars.iter().map(String::as_str).chain(["list", "set", "dict"]);
                    let all = format!("the types are {}; one capital letter stands for any type", listed(names()));
                    return Err(refuse(format!("unknown type `{name}`"), did_you_mean(name, names()).unwrap_or(all)));
                }
            }
        }
    })
}
