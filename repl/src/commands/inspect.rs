//! Commands that show one thing about an expression.

use std::path::Path;

use rw_driver::{Backend, Blame, Comparison, Error, Findings, Planning, Session, Timings, require_proved, write_whole};
use rw_ir::print;

use super::{BACKENDS, first_word, rule_names};
use crate::pieces::{Kind, tokens};
use crate::shell::{Done, State, fault};

/// Says what `view` makes of the expression that a command is given.
fn say(state: &mut State, text: &str, view: impl FnOnce(Session) -> Result<String, Error>) -> Done {
    let expression = state.expression(text)?;
    let text = view(state.workspace.open(&expression)?)?;
    state.say(text);
    Ok(())
}

pub fn run(state: &mut State, text: &str) -> Done {
    let expression = state.expression(text)?;
    state.show(&expression).map(drop)
}

pub fn time(state: &mut State, text: &str) -> Done {
    let expression = state.expression(text)?;
    let Timings { load, optimize, codegen, execute } = state.show(&expression)?;
    let total = load + optimize + codegen + execute;
    let [total, load, optimize, codegen, execute] =
        [total, load, optimize, codegen, execute].map(|seconds| seconds * 1e3);
    state.say(format!(
        "{total:.1} ms: load {load:.1}, optimize {optimize:.1}, codegen {codegen:.1}, execute {execute:.1}"
    ));
    Ok(())
}

pub fn ty(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(session.program().result_type().to_string()))
}

pub fn ir(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(print::program(&session.plan(Planning::AsWritten).0)))
}

pub fn plan(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(print::program(&session.plan(session.planning()).0)))
}

pub fn explain(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(session.explain().to_string()))
}

pub fn cost(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(session.explain().cost_text()))
}

pub fn llvm(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(session.generated_code(Backend::Llvm)?.text))
}

pub fn c(state: &mut State, text: &str) -> Done {
    say(state, text, |session| Ok(session.generated_code(Backend::C)?.text))
}

pub fn egraph(state: &mut State, argument: &str) -> Done {
    let ("-o", rest) = first_word(argument) else { return say(state, argument, |session| Ok(session.egraph())) };
    let (file, text) = first_word(rest);
    if file.is_empty() {
        return Err(fault("`-o` needs a file", "write `:egraph -o graph.dot`"));
    }
    say(state, text, |session| match write_whole(Path::new(file), session.egraph()) {
        Ok(()) => Ok(format!("Wrote {file}.")),
        Err(cause) => Err(Error::new(Blame::Program, format!("cannot write to {file}: {cause}"), None)),
    })
}

pub fn check(state: &mut State, text: &str) -> Done {
    let expression = state.expression(text)?;
    let (names, backends): (Vec<_>, Vec<_>) = BACKENDS.into_iter().filter(|(_, own)| *own != Backend::Auto).unzip();
    let comparisons = state.workspace.open(&expression)?.compare_backends(&backends)?;
    for (name, comparison) in names.iter().zip(&comparisons) {
        state.say(match comparison {
            Comparison::Same => format!("{name:6}  agrees"),
            Comparison::Rounded(apart) => format!("{name:6}  agrees to within {apart:.0e}"),
            Comparison::Differs(how) => format!("{name:6}  differs: {how}"),
        });
    }
    if comparisons.iter().any(|comparison| matches!(comparison, Comparison::Differs(_))) {
        let help = "unless the expression magnifies rounding, this is a fault in rw; `:disable` can narrow it down";
        return Err(fault("the result is not that of the expression as written", help));
    }
    Ok(())
}

pub fn prove(state: &mut State, text: &str) -> Done {
    let one = |finding| vec![Findings { kind: "claims", each: Vec::from_iter(finding) }];
    let names_rule = |name: &str| {
        !state.workspace.names().contains(name) && rule_names(&state.workspace).iter().any(|own| own == name)
    };
    let found = match tokens(text)[..] {
        [name] if names_rule(name.text) => one(state.workspace.open_rules()?.prove_rule(name.text)),
        [first, name, ..] if first.text == "rule" && name.kind == Kind::Name => {
            let mut trial = state.clone();
            trial.add(text)?;
            one(trial.workspace.open_rules()?.prove_rule(name.text))
        }
        [] if state.current.is_none() && state.workspace.rules().next().is_some() => {
            let session = state.workspace.open_rules()?;
            let each = state.workspace.rules().filter_map(|(name, _)| session.prove_rule(name)).collect();
            vec![Findings { kind: "rules", each }]
        }
        _ => {
            let expression = state.expression(text)?;
            match expression.sides() {
                Some(sides) => one(Some(state.workspace.open(&sides)?.prove_equal()?)),
                None => state.workspace.open(&expression)?.prove(),
            }
        }
    };
    found.iter().for_each(|findings| state.say(findings.to_string()));
    require_proved(&found)
}
