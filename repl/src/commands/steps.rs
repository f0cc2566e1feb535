//! Commands that show steps of rewriting.

use std::rc::Rc;

use rw_driver::{Error, ShownStep, steps_text};

use super::first_word;
use crate::shell::{Done, State, fault};

const NO_STEPS: &str = "No rule changes this expression.";

/// A place in a derivation of at least one step.
#[derive(Clone)]
pub struct Stepper {
    steps: Rc<[ShownStep]>,
    position: usize,
}

impl Stepper {
    pub fn place(&self) -> String {
        format!("{} of {}", self.position + 1, self.steps.len())
    }

    fn shown(&self) -> String {
        format!("Step {}: {}", self.place(), self.steps[self.position])
    }
}

fn derivation(state: &mut State, text: &str) -> Result<Vec<ShownStep>, Error> {
    let expression = state.expression(text)?;
    Ok(state.workspace.open(&expression)?.explain().steps)
}

pub fn steps(state: &mut State, argument: &str) -> Done {
    let (folds, text) = match first_word(argument) {
        ("--all", rest) => (false, rest),
        _ => (true, argument),
    };
    let steps = derivation(state, text)?;
    state.say(if steps.is_empty() { NO_STEPS.into() } else { steps_text(&steps, folds) });
    Ok(())
}

pub fn step(state: &mut State, text: &str) -> Done {
    let steps = derivation(state, text)?;
    state.stepper = (!steps.is_empty()).then(|| Stepper { steps: steps.into(), position: 0 });
    state.say(match &state.stepper {
        Some(stepper) => format!("Enter or `n` goes forward, `b` goes back, and `q` stops.\n{}", stepper.shown()),
        None => NO_STEPS.into(),
    });
    Ok(())
}

/// While there is a stepper, [`steer`] takes this command.
pub fn back(_: &mut State, _: &str) -> Done {
    Err(fault("there is no step to go back from", "start with `:step EXPR`"))
}

/// Moves the stepper and gives `true`, if the input is meant for it. Any other input ends the stepping.
pub fn steer(state: &mut State, input: &str) -> bool {
    let Some(mut stepper) = state.stepper.take() else { return false };
    let said = match input {
        "" | "n" | "next" | ":next" | ":step" if stepper.position + 1 == stepper.steps.len() => {
            "That was the last step. `b` goes back, `q` stops, and `:plan` shows the result.".into()
        }
        "" | "n" | "next" | ":next" | ":step" => {
            stepper.position += 1;
            stepper.shown()
        }
        "b" | "back" | ":back" | "p" if stepper.position == 0 => "That was the first step.".into(),
        "b" | "back" | ":back" | "p" => {
            stepper.position -= 1;
            stepper.shown()
        }
        _ => return input == "q",
    };
    state.say(said);
    state.stepper = Some(stepper);
    true
}

pub fn apply(state: &mut State, argument: &str) -> Done {
    let (rule, text) = first_word(argument);
    if rule.is_empty() {
        return Err(fault("`:apply` needs a rule", "`:rules` lists them"));
    }
    let expression = state.expression(text)?;
    let (rules, shown) = &mut state.applied;
    rules.push(rule.into());
    let steps = state.workspace.open(&expression)?.apply(rules)?;
    let earlier = std::mem::replace(shown, steps.len());
    steps.iter().skip(earlier).for_each(|step| state.say(step.to_string()));
    Ok(())
}

pub fn why(state: &mut State, text: &str) -> Done {
    let sides = state.expression(text)?.sides();
    let sides = sides.ok_or_else(|| fault("`:why` needs two terms", "write `:why A == B`"))?;
    let steps = state.workspace.open(&sides)?.why()?;
    state.say(if steps.is_empty() { "They are the same term.".into() } else { steps_text(&steps, false) });
    Ok(())
}
