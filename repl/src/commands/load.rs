//! Loading programs and tables, and listing the tables.

use std::path::{Path, PathBuf};

use rw_data::output::{clipped, render_within};
use rw_driver::{Blame, Error, OpenTable, Source};
use rw_ir::{Extent, Type, Value};
use rw_syntax::did_you_mean;

use crate::pieces::{is_name, is_word};
use crate::shell::{Done, State, fault};

pub fn load(state: &mut State, argument: &str) -> Done {
    match argument.split_once('=') {
        _ if argument.is_empty() => Err(fault("`:load` needs a path", "write `:load sales.csv` or `:load model.rw`")),
        Some((name, file)) if name.trim().chars().all(is_word) && !written_path(argument).exists() => {
            table(state, name.trim(), &written_path(file))
        }
        _ => path(state, &written_path(argument)),
    }
}

/// A path as a shell would read it: in quotes or with escapes, and with `~` for the home folder.
fn written_path(text: &str) -> PathBuf {
    let text = text.trim();
    let quoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote));
    let text = match quoted {
        Some(rest) => rest.strip_suffix(&text[..1]).unwrap_or(rest).into(),
        None => rustyline::completion::unescape(text, Some('\\')),
    };
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(&*text),
    }
}

pub fn path(state: &mut State, path: &Path) -> Done {
    let unreadable = |cause| Error::new(Blame::Call, format!("cannot read {}: {cause}", path.display()), None);
    let tables = rw_data::tables_at(path).map_err(unreadable)?;
    match (tables.is_empty(), path.is_dir()) {
        (true, true) => Err(fault(
            format!("there are no tables in {}", path.display()),
            "a table is a file such as sales.csv or sales.parquet",
        )),
        (true, false) => program(state, &Source::read(path).map_err(unreadable)?),
        (false, _) => {
            let named: Vec<_> = tables.iter().map(|(stem, file)| (name_for(stem), file)).collect();
            for (position, (name, file)) in named.iter().enumerate() {
                if let Some((_, other)) = named[..position].iter().find(|(earlier, _)| earlier == name) {
                    let message = format!("table `{name}` could be {} or {}", other.display(), file.display());
                    return Err(fault(message, "load each with `:load NAME = PATH`"));
                }
            }
            named.iter().try_for_each(|(name, file)| table(state, name, file))
        }
    }
}

/// The nearest name to a file's, as `sales_2024` for `sales-2024`.
fn name_for(stem: &str) -> String {
    let name = stem.replace(|c| !is_word(c), "_");
    if is_name(&name) { name } else { format!("t_{name}") }
}

fn program(state: &mut State, source: &Source) -> Done {
    let Some(result) = state.workspace.add(source)? else {
        state.say(format!("Loaded {}.", source.name));
        return Ok(());
    };
    state.workspace.open(&result)?;
    state.choose(&result);
    state.say(format!("Loaded {}. `:run` gives its result.", source.name));
    Ok(())
}

pub fn table(state: &mut State, name: &str, file: &Path) -> Done {
    if !is_name(name) {
        return Err(fault(format!("`{name}` cannot name a table"), "a name is a word that is not a keyword"));
    }
    let files = &mut state.workspace.options.locations.files;
    files.retain(|(own, _)| own != name);
    files.push((name.into(), file.into()));
    // The user did not write this declaration, so no message should point at it.
    state.add(&format!("table {name}")).map_err(|mut error| {
        error.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.labels.clear());
        error
    })?;
    let OpenTable { schema, rows, .. } = opened(state, name)?;
    let columns: Vec<_> = schema.columns.iter().map(|column| &*column.name).collect();
    let line = format!("{name}: {rows} row{} of {}", if rows == 1 { "" } else { "s" }, columns.join(", "));
    state.say(clipped(&line, state.room().width));
    Ok(())
}

fn opened(state: &State, name: &str) -> Result<OpenTable, Error> {
    state.workspace.table(&name.into())?.ok_or_else(|| {
        let slip = did_you_mean(name, state.workspace.table_names().iter().map(|own| &**own));
        fault(format!("there is no table `{name}`"), slip.unwrap_or("`:tables` lists them".into()))
    })
}

pub fn tables(state: &mut State, name: &str) -> Done {
    let text = |text: &str| Value::Text(text.into());
    if !name.is_empty() {
        let columns = opened(state, name)?.schema.columns.into_iter();
        let rows = columns.map(|own| [text(&own.name), text(&own.ty.to_string()), Value::Int(own.missing as i64)]);
        list(state, [("column", Type::Text), ("type", Type::Text), ("missing", Type::Int)], rows.collect());
        return Ok(());
    }
    let mut rows = Vec::new();
    for name in state.workspace.table_names() {
        let OpenTable { schema, rows: count, path } = opened(state, &name)?;
        let columns: Vec<_> = schema.columns.iter().map(|column| format!("{}: {}", column.name, column.ty)).collect();
        let file = path.strip_prefix(".").unwrap_or(&path).to_string_lossy();
        rows.push([text(&name), Value::Int(count as i64), text(&file), text(&columns.join(", "))]);
    }
    match rows.is_empty() {
        true => state.say("There are no tables yet. Load one with `:load PATH`."),
        false => list(
            state,
            [("table", Type::Text), ("rows", Type::Int), ("file", Type::Text), ("columns", Type::Text)],
            rows,
        ),
    }
    Ok(())
}

/// Shows all of these rows.
fn list<const N: usize>(state: &mut State, header: [(&str, Type); N], rows: Vec<[Value; N]>) {
    let ty = Type::list(Type::Record(header.map(|(name, ty)| (name.into(), ty)).into()), Extent::Any);
    let value = Value::List(rows.into_iter().map(|row| Value::Fields(row.into())).collect::<Vec<_>>().into());
    let mut room = state.room();
    room.rows = usize::MAX;
    state.say(render_within(&value, &ty, room, 0));
}
