//! Commands that set how the shell works.

use rw_driver::Backend;
use rw_syntax::did_you_mean;

use crate::shell::{Done, State, fault};

pub const BACKENDS: [(&str, Backend); 4] =
    [("auto", Backend::Auto), ("interp", Backend::Interpreter), ("llvm", Backend::Llvm), ("c", Backend::C)];

pub fn backend(state: &mut State, name: &str) -> Done {
    let chosen = state.workspace.options.backend;
    let is_meant = |(own, backend): &(&str, Backend)| if name.is_empty() { *backend == chosen } else { *own == name };
    let Some((name, backend)) = BACKENDS.into_iter().find(is_meant) else {
        let names = BACKENDS.map(|(name, _)| name);
        let help = did_you_mean(name, names).unwrap_or(format!("the back ends are {}", names.join(", ")));
        return Err(fault(format!("there is no back end `{name}`"), help));
    };
    state.workspace.options.backend = backend;
    state.say(format!("The back end is {name}."));
    Ok(())
}

pub fn rows(state: &mut State, count: &str) -> Done {
    state.rows = match (count, count.parse()) {
        ("", _) => state.rows,
        ("auto", _) => None,
        ("all", _) => Some(usize::MAX),
        (_, Ok(count @ 1..)) => Some(count),
        _ => {
            return Err(fault(
                format!("`{count}` is not a number of rows"),
                "write `:rows 100`, `:rows all` or `:rows auto`",
            ));
        }
    };
    match state.room().rows {
        usize::MAX => state.say("Results show all their rows."),
        rows => state.say(format!("Results show rows up to {rows}.")),
    }
    Ok(())
}

pub fn quit(state: &mut State, _: &str) -> Done {
    state.has_ended = true;
    Ok(())
}
