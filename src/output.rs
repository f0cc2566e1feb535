//! The command's output, and the words for what goes wrong with it.

use std::io::{self, Write};
use std::path::Path;

use rw_driver::{Blame, Destination, Encoding, Error};

pub struct Output<'a> {
    file: Option<&'a Path>,
    destination: Destination,
}

impl<'a> Output<'a> {
    /// A file, or else standard output. It is opened before the work, so that none is done in vain.
    pub fn open(file: Option<&'a Path>) -> Result<Output<'a>, Error> {
        let destination = file.map_or_else(Destination::standard_output, Destination::open);
        Ok(Output { file, destination: destination.map_err(|cause| unwritable(file, &cause))? })
    }

    pub fn suiting(self, encoding: Encoding) -> Result<Output<'a>, Error> {
        if self.destination.is_terminal() && !encoding.is_text() {
            let help = "name a file with `-o`".into();
            return Err(Error::new(Blame::Call, "a terminal cannot show this format".to_owned(), Some(help)));
        }
        Ok(self)
    }

    /// A reader that has stopped reading is no fault.
    pub fn write(self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Error> {
        match self.destination.write(write) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(self.file, &cause)),
            _ => Ok(()),
        }
    }
}

pub fn write(text: &str, file: Option<&Path>) -> Result<(), Error> {
    Output::open(file)?.write(|out| out.write_all(text.as_bytes()))
}

fn unwritable(file: Option<&Path>, cause: &io::Error) -> Error {
    let target = file.map_or("standard output".into(), Path::to_string_lossy);
    Error::new(Blame::Program, format!("cannot write to {target}: {cause}"), None)
}
