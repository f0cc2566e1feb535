//! Keeps machine code between runs, one file for each key.
//!
//! Invariant: an entry is used only if its checksum holds, and that covers its key. So no failure of the cache is an
//! error, and no lock is needed: whatever is damaged, absent or cannot be stored is compiled again.

mod build;
mod entry;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use twox_hash::XxHash3_128;

pub const DEFAULT_CAPACITY: u64 = 256 << 20;

/// Of entries and of their drafts. No other file in the folder is ever removed.
const ENDING: &str = ".rwcode";
const WRITABLE_BY_OTHERS: u32 = 0o022;

pub struct Cache {
    folder: PathBuf,
    /// In bytes.
    capacity: u64,
    build: String,
}

/// The folder that the environment chooses, or `None` if it turns the cache off.
pub fn user_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("RW_CACHE") {
        return (chosen.as_os_str() != "off").then_some(chosen);
    }
    let absolute = |name| variable(name).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("rw"))
}

impl Cache {
    /// Gives `None` if the folder cannot be made, or if another user could put code into it.
    pub fn open(folder: &Path, capacity: u64) -> Option<Cache> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
        let folder = folder.canonicalize().ok()?;
        is_private(&fs::metadata(&folder).ok()?).then_some(Cache { folder, capacity, build: build::identity()? })
    }

    /// The files that this build of the compiler stored under a key, or else those that `compile` gives.
    pub fn get_or_compile<E>(
        &self,
        key: &str,
        compile: impl FnOnce() -> Result<Vec<Vec<u8>>, E>,
    ) -> Result<Vec<Vec<u8>>, E> {
        let key = XxHash3_128::oneshot([&self.build, key].join("\0").as_bytes());
        let path = self.folder.join(format!("{key:032x}{ENDING}"));
        if let Some(files) = read(&path, key) {
            return Ok(files);
        }
        let files = compile()?;
        self.write(&path, &entry::encode(key, &files)).ok();
        self.evict().ok();
        Ok(files)
    }

    /// There is no need to wait for the disk: after a crash, the checksum fails.
    fn write(&self, path: &Path, entry: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().suffix(ENDING).tempfile_in(&self.folder)?;
        draft.write_all(entry)?;
        draft.persist(path)?;
        Ok(())
    }

    /// Keeps the most recently used files that fit. Drafts that a killed process left go the same way.
    fn evict(&self) -> io::Result<()> {
        let ours =
            fs::read_dir(&self.folder)?.flatten().filter(|file| file.file_name().to_string_lossy().ends_with(ENDING));
        let described = |file: fs::DirEntry| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut files: Vec<_> = ours.filter_map(described).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > self.capacity {
                // Another process may have been first.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

fn is_private(metadata: &fs::Metadata) -> bool {
    // SAFETY: this call has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

fn read(path: &Path, key: u128) -> Option<Vec<Vec<u8>>> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.metadata().ok().filter(is_private)?;
    io::copy(&mut file, &mut bytes).ok()?;
    // The time only orders evictions.
    file.set_modified(SystemTime::now()).ok();
    entry::decode(key, &bytes)
}
