//! Files in, columns out.

mod columnar;
mod delimited;
mod edges;
mod folders;
mod json_lines;
mod spellings;

use std::fs;
use std::num::NonZeroUsize;

use rw_data::output::{Format, render};
use rw_data::{Error, Locations, Setting, Tables};
use rw_ir::{Column, ColumnId, Inputs, TableId, Type, Value, Values};
use tempfile::TempDir;

/// A folder that holds a table `t`, and how to open it.
struct Fixture {
    folder: TempDir,
    declared: Vec<(rw_ir::Name, Type)>,
    nulls: Vec<String>,
    settings: Vec<(Option<String>, Setting)>,
}

fn file(name: &str, contents: impl AsRef<[u8]>) -> Fixture {
    Fixture { folder: TempDir::new().unwrap(), declared: Vec::new(), nulls: Vec::new(), settings: Vec::new() }
        .and(name, contents)
}

impl Fixture {
    fn and(self, name: &str, contents: impl AsRef<[u8]>) -> Fixture {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    fn declare(mut self, column: &str, ty: Type) -> Fixture {
        self.declared.push((column.into(), ty));
        self
    }

    fn null(mut self, text: &str) -> Fixture {
        self.nulls.push(text.into());
        self
    }

    fn set(mut self, setting: Setting) -> Fixture {
        self.settings.push((None, setting));
        self
    }

    /// Each wanted column as `name: type = JSON`.
    fn read(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, Error> {
        let threads = NonZeroUsize::new(3).unwrap();
        let locations = Locations { settings: self.settings.clone(), ..Locations::folder(self.folder.path()) };
        let mut tables = Tables::new(locations, self.nulls.clone(), threads)?;
        let schema = tables.open("t", &self.declared)?;
        let ids = (0..).map(|position| ColumnId { table: TableId(0), position });
        let wanted: Vec<_> = ids.zip(&schema.columns).filter(|(_, column)| is_wanted(&column.name)).collect();
        let inputs = tables.load(wanted.iter().map(|(id, _)| *id))?;
        let shown = wanted.into_iter().map(|(id, column)| {
            let values = (0..inputs.rows(id.table)).map(|row| value_at(inputs.column(id), row)).collect::<Vec<_>>();
            let list = Type::list(column.ty.clone(), rw_ir::Extent::Any);
            format!(
                "{}: {} = {}",
                column.name,
                column.ty,
                render(&Value::List(values.into()), &list, Format::Json).trim()
            )
        });
        Ok(shown.collect())
    }

    #[track_caller]
    fn gives(&self, columns: &[&str]) {
        assert_eq!(self.read(|_| true).unwrap(), columns);
    }

    #[track_caller]
    fn is_refused(&self, phrases: &[&str]) {
        let Error { message, help } = self.read(|_| true).unwrap_err();
        let said = format!("{message}\n{}", help.unwrap_or_default());
        assert!(phrases.iter().all(|phrase| said.contains(phrase)), "expected {phrases:?} in: {said}");
    }
}

fn value_at(column: Column<'_>, row: usize) -> Value {
    let bit = |bits: &[u8]| bits[row / 8] >> (row % 8) & 1 == 1;
    let value = match column.values {
        Values::Bits(bits) => Value::Bool(bit(bits)),
        Values::Int32(values) => Value::Int(values[row].into()),
        Values::Int64(values) => Value::Int(values[row]),
        Values::Real64(values) => Value::Real(values[row]),
        Values::Text { offsets, text } => Value::Text(text[offsets[row] as usize..offsets[row + 1] as usize].into()),
    };
    match column.valid {
        Some(valid) => Value::Optional(bit(valid).then(|| value.into())),
        None => value,
    }
}
