//! Puts the code of `rw-library` into the compiler, without building anything twice.
//!
//! Cargo builds that crate as an ordinary dependency, and writes its static library beside its `.rlib`. A build script
//! would run too early to see either, but a macro runs inside the `rustc` that is given the `.rlib`.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use proc_macro::{Literal, TokenStream, TokenTree};

/// Gives the bytes of one object file that holds `rw_library_run` and all that it reaches. They are empty where code is
/// only checked. The calling crate must depend on `rw-library`.
#[proc_macro]
pub fn library_object(_: TokenStream) -> TokenStream {
    let dependency = std::env::args().find_map(|argument| Some(argument.strip_prefix("rw_library=")?.to_owned()));
    let object = match dependency.as_deref().map(Path::new) {
        Some(rlib) if rlib.extension().is_some_and(|ending| ending == "rlib") => reached(&rlib.with_extension("a")),
        _ => Ok(Vec::new()),
    };
    match object {
        Ok(bytes) => TokenTree::from(Literal::byte_string(&bytes)).into(),
        Err(cause) => {
            let message = format!("cannot embed the runtime: {cause}");
            format!("compile_error!({message:?})").parse().expect("a quoted string is a token")
        }
    }
}

fn reached(archive: &Path) -> io::Result<Vec<u8>> {
    let object = archive.with_extension(format!("{}.o", std::process::id()));
    let mut ld = Command::new("ld");
    ld.args(["-r", "--gc-sections", "--strip-debug", "--force-group-allocation", "--undefined=rw_library_run"]);
    run(ld.arg(archive).arg("-o").arg(&object))?;
    // The standard library carries its own bitcode, which no later link can use.
    run(Command::new("objcopy").args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"]).arg(&object))?;
    let bytes = fs::read(&object);
    fs::remove_file(&object)?;
    bytes
}

fn run(tool: &mut Command) -> io::Result<()> {
    let output =
        tool.output().map_err(|cause| io::Error::other(format!("{}: {cause}", tool.get_program().display())))?;
    if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}
