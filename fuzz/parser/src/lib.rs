//! Gives any text to the front end, which must accept it or explain why not, and never panic.

use rw_ir::{ColumnSchema, Name, Schema, Storage, Type};
use rw_syntax::{Error, Host, HostError, ModulePath, ModuleSource, Sources, elaborate};

/// Parses and elaborates a program, and renders its diagnostics.
pub fn is_accepted(text: &str) -> bool {
    let mut sources = Sources::new();
    let main = sources.add("main.rw", text);
    let diagnostics = match elaborate(&mut sources, main, &mut Everything, &[]) {
        Ok(_) => return true,
        Err(Error::Program(diagnostics)) => diagnostics,
        Err(Error::Usage(diagnostic)) => vec![diagnostic],
    };
    assert!(!diagnostics.is_empty(), "a refusal has no reason");
    for diagnostic in &diagnostics {
        assert!(sources.render(diagnostic, false).starts_with("Error: "));
    }
    false
}

/// A host that has every table and module.
struct Everything;

impl Host for Everything {
    fn table(&mut self, name: &str, _: &[(Name, Type)]) -> Result<Schema, HostError> {
        let columns = [
            ("k", Type::Int, Storage::Int64),
            ("x", Type::Real, Storage::Real64),
            ("y", Type::Real, Storage::Real64),
            ("a", Type::optional(Type::Int), Storage::Int64),
            ("name", Type::Text, Storage::Text),
        ];
        let columns = columns.map(|(name, ty, storage)| ColumnSchema {
            name: name.into(),
            ty,
            storage,
            missing: 0,
            nesting: Default::default(),
        });
        Ok(Schema { name: name.into(), columns: columns.into() })
    }

    fn module(&mut self, _: &ModulePath, _: &str) -> Result<ModuleSource, HostError> {
        Ok(ModuleSource { name: "util.rw".into(), text: "let n = 2\nfn f(x) = x * n".into() })
    }
}
