//! Where output goes.
//!
//! Invariant: a file's new contents have no name until they are complete, so however the process ends, the file is as
//! it was and nothing is left beside it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags};
use rustix::io::Errno;

use super::encoding::compressed;
use super::printable;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub struct Destination {
    /// The name whose ending may ask for compression.
    name: PathBuf,
    file: File,
    /// The file that `file` is a draft of. A device or a pipe cannot be replaced, and is written directly.
    replaces: Option<PathBuf>,
}

impl Destination {
    pub fn standard_output() -> io::Result<Destination> {
        Ok(Destination {
            name: PathBuf::new(),
            file: io::stdout().as_fd().try_clone_to_owned()?.into(),
            replaces: None,
        })
    }

    /// Fails if the file cannot be written, and changes nothing yet. A named pipe waits here for its reader.
    pub fn open(path: &Path) -> io::Result<Destination> {
        let target = behind_links(path)?;
        let descriptors = Path::new("/proc/self/fd").canonicalize().ok();
        let is_descriptor = target.parent() == descriptors.as_deref();
        if path == Path::new("-") || (is_descriptor && target.ends_with("1")) {
            return Destination::standard_output();
        }
        let existing = fs::metadata(&target).ok();
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = OpenOptions::new().append(true).open(&target)?;
            return Ok(Destination { name: path.into(), file, replaces: None });
        }
        if existing.is_some() {
            rustix::fs::access(&target, Access::WRITE_OK)?;
        }
        let folder = folder(&target);
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let draft = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from);
        // Not every file system can make a file with no name.
        let file = draft.or_else(|cause| tempfile::tempfile_in(folder).map_err(|_| cause))?;
        Ok(Destination { name: path.into(), file, replaces: Some(target) })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// Writes a result or a report: compressed if the name says so, and as mere text if this is a terminal.
    pub fn write(mut self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
        if self.is_terminal() {
            let mut text = Vec::new();
            write(&mut text)?;
            return self.file.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes());
        }
        compressed(&self.name, &mut self.file, write)?;
        self.finish()
    }

    fn finish(mut self) -> io::Result<()> {
        let Some(target) = &self.replaces else { return Ok(()) };
        let settle = |draft: &File| {
            if let Ok(old) = fs::metadata(target) {
                // Only root may give a file away, but its group can often be kept.
                let _ =
                    fchown(draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(draft, None, Some(old.gid())));
                draft.set_permissions(old.permissions())?;
            }
            draft.sync_all()
        };
        settle(&self.file)?;
        // A link cannot replace a file, so the draft has a name of its own for the moment before it is renamed.
        let unnamed = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |at: &Path| Ok(rustix::fs::linkat(CWD, &unnamed, CWD, at, AtFlags::SYMLINK_FOLLOW)?);
        let named = tempfile::Builder::new().make_in(folder(target), link).map(|linked| linked.into_temp_path());
        let named = named.or_else(|_| {
            let mut copy = tempfile::Builder::new().make_in(folder(target), |at| File::create_new(at))?;
            settle(copy.as_file())?;
            self.file.rewind()?;
            io::copy(&mut self.file, copy.as_file_mut())?;
            copy.as_file().sync_all().map(|()| copy.into_temp_path())
        })?;
        Ok(named.persist(target)?)
    }
}

/// Replaces a file's contents with these very bytes, whole or not at all.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut destination = Destination::open(path)?;
    destination.file.write_all(contents.as_ref())?;
    destination.finish()
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The file that a path leads to, which need not exist. A link that stands for an open file is not followed.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let name = path.file_name().filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
        let folder = folder(&path).canonicalize()?;
        let file = folder.join(name.ok_or(Errno::ISDIR)?);
        match fs::read_link(&file) {
            Ok(next) if !folder.starts_with("/proc") => path = folder.join(next),
            _ => return Ok(file),
        }
    }
    Err(Errno::LOOP.into())
}
