//! The files that elaboration asks for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rw_data::Tables;
use rw_ir::{ColumnId, Inputs, Name, Nesting, Schema, Storage, Type};
use rw_syntax::{Host, HostError, ModulePath, ModuleSource, did_you_mean};

use crate::Source;
use crate::session::Purpose;

pub(crate) struct Files<'a> {
    tables: &'a mut Tables,
    purpose: Purpose,
    seed: u64,
    /// By canonical path, so that a module has one name however it is reached.
    modules: HashMap<PathBuf, ModuleSource>,
}

impl<'a> Files<'a> {
    pub fn new(tables: &'a mut Tables, purpose: Purpose, seed: u64) -> Files<'a> {
        Files { tables, purpose, seed, modules: HashMap::new() }
    }
}

impl Host for Files<'_> {
    fn table(&mut self, name: &str, declared: &[(Name, Type)]) -> Result<Schema, HostError> {
        let schema = match self.purpose {
            Purpose::Run => self.tables.open(name, declared),
            Purpose::Library => self.tables.open_or_declare(name, declared).map(with_wide_ints).map(with_scalars_only),
        };
        schema.map_err(|error| {
            let locations = self.tables.locations();
            let present = rw_data::tables_at(&locations.folder).unwrap_or_default();
            let names = || present.iter().map(|(name, _)| name.as_str());
            let is_absent = locations.find(name).is_err() && names().all(|own| own != name);
            let help = match (did_you_mean(name, names()).filter(|_| is_absent), error.help) {
                (Some(slip), Some(help)) => Some(format!("{slip} If not, {help}")),
                (_, help) => help,
            };
            HostError { message: error.message, help }
        })
    }

    fn elements(&mut self, list: ColumnId) -> Option<Schema> {
        self.tables.open_elements(list)
    }

    fn module(&mut self, path: &ModulePath, importer: &str) -> Result<ModuleSource, HostError> {
        let path = match path {
            ModulePath::File(file) => Path::new(importer).with_file_name(&**file),
            ModulePath::Library(parts) => return crate::standard::module(parts),
        };
        let unreadable = |cause| HostError {
            message: format!("cannot read the module {}: {cause}", path.display()),
            help: Some("a module's path starts from the folder of the file that uses it".into()),
        };
        let Source { name, text } = Source::read(&path).map_err(unreadable)?;
        let canonical = path.canonicalize().map_err(unreadable)?;
        Ok(self.modules.entry(canonical).or_insert(ModuleSource { name, text }).clone())
    }

    fn read(&mut self, columns: &[ColumnId]) -> Option<Box<dyn Inputs + '_>> {
        // A column that cannot be decoded is reported when the run loads it.
        Some(Box::new(self.tables.glance(columns).ok()?))
    }

    fn remark(&self, column: ColumnId) -> Option<HostError> {
        self.tables.remark(column).map(|remark| HostError { message: remark.message, help: remark.help })
    }

    fn seed(&self) -> u64 {
        self.seed
    }
}

/// A library's caller passes no lists or structs.
fn with_scalars_only(mut schema: Schema) -> Schema {
    for field in schema.fields() {
        if schema.columns[field.start].nesting != Nesting::Scalar {
            schema.columns[field].iter_mut().for_each(|column| column.nesting = Nesting::Hidden);
        }
    }
    schema
}

/// That the ints at hand fit 32 bits says nothing of those that a library will be given.
fn with_wide_ints(mut schema: Schema) -> Schema {
    let ints = [Type::Int, Type::optional(Type::Int)];
    for column in schema.columns.iter_mut().filter(|column| ints.contains(&column.ty)) {
        column.storage = Storage::Int64;
    }
    schema
}
