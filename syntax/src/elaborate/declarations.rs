//! What a program takes from outside: tables, params and modules.

use rustc_hash::{FxHashMap, FxHashSet};
use rw_ir::{Extent, Name, TermId, Type};

use super::stop::{Cause, listed, shown};
use super::widen::{map_parts, widest};
use super::{Elaborator, Outcome, Scope, Stop, Value};
use crate::ast::{Expr, Ident, ModulePath, Statement, StatementKind, TypeExpr, TypeKind, Typed};
use crate::{Diagnostic, HostError, did_you_mean, parse};

pub const SCALAR_TYPES: [Type; 6] = [Type::Int, Type::Real, Type::Bool, Type::Text, Type::Date, Type::Timestamp];

#[derive(Default)]
pub struct Declared {
    /// Each table, with the columns that its first declaration lists.
    tables: FxHashMap<Name, (TermId, Vec<(Name, Type)>)>,
    params: Vec<Name>,
    /// A module has no members while it is being elaborated.
    modules: FxHashMap<String, Option<Value>>,
}

impl Declared {
    pub fn is_table(&self, list: TermId) -> bool {
        self.tables.values().any(|(rows, _)| *rows == list)
    }
}

impl Elaborator<'_> {
    fn host_error(&self, error: HostError, label: &str) -> Box<Stop> {
        Stop::new(Cause::Text, self.error(error.message, label).maybe_help(error.help))
    }

    pub(super) fn table(&mut self, scope: &mut Scope, name: &Ident, columns: &[Typed]) -> Outcome<()> {
        let columns = columns.iter().map(|column| Ok((column.name.name.clone(), column_type(&column.ty)?)));
        let columns = columns.collect::<Outcome<Vec<_>>>()?;
        let rows = match self.declared.tables.get(&name.name) {
            Some((rows, first)) if columns.iter().all(|column| first.contains(column)) => *rows,
            Some(_) => {
                let error =
                    self.error(format!("table `{}` is already declared", name.name), "these types come too late");
                return Err(error.help("list its column types where it is first declared").into());
            }
            None => {
                let schema = self.host.table(&name.name, &columns);
                let schema = schema.map_err(|error| self.host_error(error, "the table is declared here"))?;
                let rows = self.input(schema);
                self.declared.tables.insert(name.name.clone(), (rows, columns));
                rows
            }
        };
        scope.define(name.name.clone(), name.span, rows.into());
        Ok(())
    }

    pub(super) fn param(&mut self, scope: &mut Scope, name: &Ident, default: &Expr) -> Outcome<()> {
        let mut value = self.term(scope, default)?;
        if let Some((_, text)) = self.params.iter().rfind(|(set, _)| **set == *name.name) {
            let ty = self.ty(value);
            value = self.setting(text, &ty).ok_or_else(|| {
                let title = format!("`--set {}={text}` does not fit this param", name.name);
                let help = match ty {
                    Type::Int if text.parse::<f64>().is_ok() => {
                        "to allow fractions, write the default as a real: `1.0`"
                    }
                    _ => "write the value as in a program, such as `20`, `0.5`, `true` or `[\"a\", \"b\"]`",
                };
                Stop::new(Cause::Usage, self.error(title, format!("it has type {}", shown(&ty))).help(help))
            })?;
        }
        self.declared.params.push(name.name.clone());
        scope.define(name.name.clone(), name.span, value.into());
        Ok(())
    }

    /// The value that the text of a `--set` gives a param of this type. A string, date or timestamp needs no quotes.
    fn setting(&mut self, text: &str, ty: &Type) -> Option<TermId> {
        let written = self.written_setting(text).and_then(|value| self.fitted(value, ty));
        let bare = self.terms.text(text);
        let bare = match ty {
            Type::Date | Type::Timestamp => self.call_prelude(&ty.to_string(), &[bare]).ok(),
            _ => self.fitted(bare, ty),
        };
        written.or(bare).filter(|&value| rw_interp::constant_within(&self.terms, value, 10_000_000).is_some())
    }

    fn written_setting(&mut self, text: &str) -> Option<TermId> {
        let file = self.sources.add("--set", text);
        match parse(file, text).ok()?.statements.as_slice() {
            [Statement { kind: StatementKind::Expr(value), .. }] => self.term(&Scope::default(), value).ok(),
            _ => None,
        }
    }

    /// A value under the type of a param's default, but with its own lengths and keys.
    fn fitted(&mut self, value: TermId, ty: &Type) -> Option<TermId> {
        let own = self.ty(value);
        match (ty, &own) {
            (Type::Optional(part) | Type::List(part, _) | Type::Dict(part, _), _) if **part == Type::Never => {
                Some(value)
            }
            (Type::Variant(_), Type::Variant(_)) => Some(value),
            _ if widest(&shapeless(ty), &shapeless(&own))? != shapeless(ty) => None,
            (Type::List(element, _), Type::List(part, extent)) => {
                self.widen(value, &Type::list(widest(element, part)?, extent.clone())).ok()
            }
            _ => self.widen(value, &widest(ty, &own)?).ok(),
        }
    }

    pub(super) fn check_params_were_used(&self) -> Outcome<()> {
        let declared = || self.declared.params.iter().map(|name| &**name);
        let Some((name, _)) = self.params.iter().find(|(name, _)| declared().all(|param| param != name)) else {
            return Ok(());
        };
        let all = match declared().next() {
            Some(_) => format!("its params are {}", listed(declared())),
            None => format!("declare one with `param {name} = …`"),
        };
        let error = Diagnostic::error(format!("the program has no param `{name}` to set"));
        Err(Stop::new(Cause::Usage, error.help(did_you_mean(name, declared()).unwrap_or(all))))
    }

    pub(super) fn import(&mut self, scope: &mut Scope, path: &ModulePath) -> Outcome<()> {
        let source = self.host.module(path, self.sources.name(self.terms.span.file));
        let source = source.map_err(|error| self.host_error(error, "the module is needed here"))?;
        let members = match self.declared.modules.get(&source.name) {
            Some(Some(members)) => members.clone(),
            Some(None) => {
                let error = self.error(format!("the module `{}` uses itself", source.name), "this closes the circle");
                return Err(error.help("move what both need into a module of its own").into());
            }
            None => {
                self.declared.modules.insert(source.name.clone(), None);
                let members = self.module(&source.name, &source.text);
                let members = members.inspect_err(|_| drop(self.declared.modules.remove(&source.name)))?;
                self.declared.modules.insert(source.name, Some(members.clone()));
                members
            }
        };
        scope.define(path.name(), self.terms.span, members);
        Ok(())
    }

    /// The names that a module defines. It may end in an expression, so that a program can also be used as one.
    fn module(&mut self, name: &str, text: &str) -> Outcome<Value> {
        let file = self.sources.add(name, text);
        let module = parse(file, text).map_err(|mut errors| {
            let diagnostic = errors.remove(0);
            let further = errors.into_iter().map(|error| (Cause::Text, error)).collect();
            Box::new(Stop { diagnostic, cause: Cause::Text, further })
        })?;
        let definitions = match module.statements.as_slice() {
            [earlier @ .., Statement { kind: StatementKind::Expr(_), .. }] | earlier => earlier,
        };
        let mut scope = Scope::default();
        self.statements(&mut scope, definitions, true)?;
        let mut seen = FxHashSet::default();
        let latest = scope.bindings().filter(|binding| seen.insert(&binding.name));
        let mut members: Vec<_> =
            latest.filter_map(|binding| Some((binding.name.clone(), scope.value_of(binding)?))).collect();
        members.reverse();
        Ok(Value::Members(members.into()))
    }
}

/// The type without the lengths and keys of its collections.
fn shapeless(ty: &Type) -> Type {
    match map_parts(ty, &shapeless) {
        Type::List(value, Extent::Keys(_)) => Type::Dict(Type::Text.into(), value),
        Type::List(element, _) => Type::List(element, Extent::Any),
        other => other,
    }
}

pub fn scalar_type(name: &str) -> Option<Type> {
    SCALAR_TYPES.into_iter().find(|ty| ty.to_string() == name)
}

fn column_type(written: &TypeExpr) -> Outcome<Type> {
    let names = SCALAR_TYPES.map(|ty| ty.to_string());
    let names = || names.iter().map(String::as_str);
    let mut slip = None;
    match &written.kind {
        TypeKind::Optional(payload) if !matches!(payload.kind, TypeKind::Optional(_)) => {
            return Ok(Type::optional(column_type(payload)?));
        }
        TypeKind::Named(name, arguments) if arguments.is_empty() => {
            if let Some(ty) = scalar_type(name) {
                return Ok(ty);
            }
            let usual = match &*name.to_lowercase() {
                "float" | "float64" | "double" | "decimal" | "numeric" => "real",
                "str" | "text" | "varchar" => "string",
                "integer" | "int64" | "bigint" => "int",
                "boolean" => "bool",
                "datetime" => "timestamp",
                _ => name,
            };
            slip = did_you_mean(usual, names());
        }
        _ => {}
    }
    let all = format!("the types of columns are {}; a `?` makes one optional", listed(names()));
    Err(Diagnostic::error("a column cannot have this type")
        .label(written.span, "unknown")
        .help(slip.unwrap_or(all))
        .into())
}
