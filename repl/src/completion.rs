//! What can be typed at a place in an input.

use rw_driver::{Source, Workspace, printable};
use rw_ir::Type;
use rw_syntax::{KEYWORDS, public_names};

use crate::commands::{self, BACKENDS, COMMANDS, Takes, rule_names, stage_names};
use crate::pieces::{DECLARATIONS, Kind, is_word, pieces, tokens};

pub enum Completion {
    /// Each replaces this many bytes before the cursor.
    Words(usize, Vec<String>),
    Path,
}

/// `before` and `after` are the input on each side of the cursor.
pub fn complete(workspace: &Workspace, before: &str, after: &str) -> Completion {
    let lead = before.trim_end_matches(is_word);
    let start = &before[lead.len()..];
    let commands = || COMMANDS.iter().map(|command| command.name.to_owned()).collect();
    let (takes, is_first_word) = match commands::split(lead) {
        Some(("", "")) => (Takes::Command, true),
        Some((name, argument)) => (commands::find(name).map_or(Takes::Nothing, |own| own.takes), argument.is_empty()),
        None => (Takes::Code, false),
    };
    let mut words: Vec<String> = match takes {
        Takes::Nothing => Vec::new(),
        Takes::Path => return Completion::Path,
        Takes::Command => commands(),
        Takes::Backend => BACKENDS.map(|(name, _)| name.into()).into(),
        Takes::RulesOrStages => [rule_names(workspace), stage_names()].concat(),
        Takes::RuleOrCode if is_first_word => rule_names(workspace),
        Takes::Code | Takes::RuleOrCode => match tokens(before)[..] {
            [.., first, last] if first.text == "use" && last.kind == Kind::UnclosedText => return Completion::Path,
            _ => in_code(workspace, lead, &[before, after].concat()),
        },
    };
    words.retain(|word| word.starts_with(start) && printable(word) == *word);
    words.sort();
    words.dedup();
    Completion::Words(start.len(), words)
}

/// The words that can follow `lead`, which is the start of `input`.
fn in_code(workspace: &Workspace, lead: &str, input: &str) -> Vec<String> {
    if let Some(owner) = lead.strip_suffix('.') {
        let mut fields = fields(workspace, owner, input);
        fields.retain(|field| field.chars().all(is_word));
        return fields;
    }
    match pieces(lead).last().map(|last| (last.kind, lead.strip_suffix(last.text).unwrap_or(lead))) {
        Some((Kind::UnclosedText, earlier)) => fields(workspace, earlier.strip_suffix('[').unwrap_or_default(), input),
        Some((Kind::Comment, _)) => Vec::new(),
        _ => {
            let fixed = KEYWORDS.iter().copied().chain(DECLARATIONS).chain(public_names()).map(String::from);
            fixed.chain(workspace.names().iter().map(|name| name.to_string())).collect()
        }
    }
}

/// The fields of the name or path that `lead` ends in. It is often typed before the `for` that binds it, and then every
/// column is offered.
fn fields(workspace: &Workspace, lead: &str, input: &str) -> Vec<String> {
    let path = &lead[lead.trim_end_matches(|c| is_word(c) || c == '.').len()..];
    let owner = path.split('.').next().unwrap_or_default();
    let fields_of = |text: String| {
        let mut trial = workspace.clone();
        let expression = trial.add(&Source::new("completion", text)).ok()??;
        record_fields(trial.open(&expression).ok()?.program().result_type())
    };
    let own = match source_of(owner, input) {
        Some(source) => fields_of(format!("[{path} for {owner} in {source}]")),
        None => fields_of(format!("[{path}]")),
    };
    let every = || workspace.names().iter().filter_map(|name| fields_of(name.to_string())).flatten().collect();
    own.unwrap_or_else(every)
}

/// The fields of the records in a list.
fn record_fields(list: &Type) -> Option<Vec<String>> {
    let Type::Record(fields) = list.element()? else { return None };
    Some(fields.iter().map(|(name, _)| name.to_string()).collect())
}

/// The text of `c` in `for name in c`.
fn source_of(name: &str, input: &str) -> Option<String> {
    let tokens = tokens(input);
    let start = tokens.windows(3).position(|own| [own[0].text, own[1].text, own[2].text] == ["for", name, "in"])?;
    let mut depth = 0;
    let source = tokens[start + 3..].iter().map(|token| token.text).take_while(|text| {
        let ends = depth == 0 && [")", "]", "}", "{", ",", "for", "if", "let"].contains(text);
        depth += i32::from(["(", "[", "{"].contains(text)) - i32::from([")", "]", "}"].contains(text));
        !ends
    });
    Some(source.collect::<Vec<_>>().join(" "))
}
