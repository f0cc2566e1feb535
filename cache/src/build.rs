//! Tells one build of the compiler from another, even of the same version.

use std::fs;
use std::os::unix::fs::MetadataExt;

/// Describes the file that this code was loaded from, which is a shared library if rw runs inside another program.
/// Gives `None` if that file is unknown or has since been replaced.
pub(crate) fn identity() -> Option<String> {
    let (maps, here) = (fs::read_to_string("/proc/self/maps").ok()?, (identity as *const ()).addr());
    let file = maps.lines().find_map(|mapping| {
        let (start, end) = mapping.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|address| usize::from_str_radix(address, 16).ok());
        mapping.get(mapping.find('/')?..).filter(|_| (start..end).contains(&Some(here)))
    })?;
    let metadata = fs::metadata(file).ok()?;
    let (version, modified) = (env!("CARGO_PKG_VERSION"), metadata.modified().ok()?);
    Some(format!("{version} {} {} {modified:?}", metadata.ino(), metadata.len()))
}
