//! The modules of `std`, which are part of the binary.

use rw_ir::Name;
use rw_syntax::{HostError, ModuleSource, did_you_mean};

macro_rules! modules {
    ($($name:ident)*) => { [$((concat!("std.", stringify!($name)), include_str!(concat!("../../std/", stringify!($name), ".rw")))),*] };
}

const MODULES: &[(&str, &str)] = &modules!(
    boost chow_liu design fm forest glm graph kmeans linear logistic naive_bayes pca quantise solvers splits stats svm tree
);

/// The name of each module, without `std.`, and its text.
pub fn standard_modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    MODULES.iter().map(|&(name, text)| (name.trim_start_matches("std."), text))
}

pub(crate) fn module(path: &[Name]) -> Result<ModuleSource, HostError> {
    let wanted = path.join(".");
    let found = MODULES.iter().find(|(name, _)| *name == wanted);
    found.map(|&(name, text)| ModuleSource { name: name.into(), text: text.into() }).ok_or_else(|| {
        let own_file = "to use a file of your own, give its path in quotes: `use \"util.rw\"`";
        let help = did_you_mean(&wanted, MODULES.iter().map(|&(name, _)| name)).unwrap_or(own_file.into());
        HostError { message: format!("there is no library module `{wanted}`"), help: Some(help) }
    })
}
