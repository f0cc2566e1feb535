//! Listing rules, and turning them off and on.

use rw_data::output::clipped;
use rw_driver::Workspace;
use rw_ir::Stage;
use rw_syntax::did_you_mean;

use crate::shell::{Done, State, fault};

struct Entry {
    stage: Stage,
    name: String,
    summary: String,
    text: String,
}

/// The user's rules, then the built-in ones.
fn entries(workspace: &Workspace) -> Vec<Entry> {
    let own = workspace.rules().map(|(name, text)| (Stage::User, name, "", text));
    let built_in = rw_driver::rules().iter().map(|rule| (rule.stage, rule.name(), rule.summary(), rule.text));
    let entry = |(stage, name, summary, text): (Stage, &str, &str, &str)| Entry {
        stage,
        name: name.into(),
        summary: summary.into(),
        text: text.into(),
    };
    let layouts = rw_driver::Tuning::OPTIONAL.map(|name| (Stage::Layout, name, "A choice of the code generator.", ""));
    own.chain(built_in).chain(layouts).map(entry).collect()
}

pub fn rule_names(workspace: &Workspace) -> Vec<String> {
    entries(workspace).into_iter().map(|entry| entry.name).collect()
}

pub fn stage_names() -> Vec<String> {
    Stage::ALL.iter().map(Stage::to_string).collect()
}

fn unknown(workspace: &Workspace, name: &str) -> Done {
    let names = [rule_names(workspace), stage_names()].concat();
    if names.iter().any(|own| own == name) {
        return Ok(());
    }
    let help = did_you_mean(name, names.iter().map(String::as_str)).unwrap_or("`:rules` lists them".into());
    Err(fault(format!("there is no rule or stage `{name}`"), help))
}

pub fn rules(state: &mut State, wanted: &str) -> Done {
    let mut entries = entries(&state.workspace);
    let disabled = state.workspace.options.disabled.clone();
    let marked =
        |name: &str| if disabled.iter().any(|own| own == name) { format!("{name} (off)") } else { name.into() };
    if !wanted.is_empty() {
        unknown(&state.workspace, wanted)?;
        if let Some(Entry { stage, name, summary, text }) = entries.iter().find(|entry| entry.name == wanted) {
            let title = format!("{}, of the stage {}. {summary}", marked(name), marked(&stage.to_string()));
            state.say(format!("{}\n{text}", title.trim_end()));
        }
        entries.retain(|entry| entry.stage.to_string() == wanted);
        if entries.is_empty() && stage_names().iter().any(|stage| stage == wanted) {
            state.say(format!("The stage {} has no rules to list.", marked(wanted)));
        }
    }
    let (room, width) = (state.room(), entries.iter().map(|entry| marked(&entry.name).len()).max().unwrap_or(0));
    for stage in entries.chunk_by(|a, b| a.stage == b.stage) {
        state.say(marked(&stage[0].stage.to_string()));
        for Entry { name, summary, .. } in stage {
            state.say(clipped(format!("  {:width$}  {summary}", marked(name)).trim_end(), room.width));
        }
    }
    Ok(())
}

pub fn disable(state: &mut State, names: &str) -> Done {
    let disabled = &mut state.workspace.options.disabled;
    disabled.extend(listed(names).map(String::from));
    disabled.sort();
    disabled.dedup();
    // This also knows the rules of modules, and the steps that have no law.
    state.workspace.open_rules()?.check_disabled_names()?;
    say_disabled(state);
    Ok(())
}

pub fn enable(state: &mut State, names: &str) -> Done {
    if names.is_empty() {
        state.workspace.options.disabled.clear();
    }
    for name in listed(names) {
        if !state.workspace.options.disabled.iter().any(|own| own == name) {
            unknown(&state.workspace, name)?;
        }
        state.workspace.options.disabled.retain(|own| own != name);
    }
    let disabled = &state.workspace.options.disabled;
    let is_held_off =
        |entry: &Entry| listed(names).any(|name| name == entry.name) && disabled.contains(&entry.stage.to_string());
    if let Some(Entry { name, stage, .. }) = entries(&state.workspace).into_iter().find(is_held_off) {
        return Err(fault(format!("`{name}` is off because its whole stage is"), format!("write `:enable {stage}`")));
    }
    say_disabled(state);
    Ok(())
}

fn listed(names: &str) -> impl Iterator<Item = &str> {
    names.split([' ', '\t', ',']).filter(|name| !name.is_empty())
}

fn say_disabled(state: &mut State) {
    match state.workspace.options.disabled.join(", ") {
        names if names.is_empty() => state.say("Every rule is on."),
        names => state.say(format!("Off: {names}.")),
    }
}
