//! Removes the variables and stack slots that are written but never read.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{For, Function, Local, Statement, walk};

pub(crate) fn prune(function: &mut Function) {
    let slots: FxHashSet<Local> = function.slots.iter().map(|&(slot, _)| slot).collect();
    // What each variable is computed from. The reads of statements with other effects are under `None`.
    let mut sources: FxHashMap<Option<Local>, Vec<Local>> = FxHashMap::default();
    walk(&function.body, &mut |statement| {
        statement.add_reads(sources.entry(only_effect(statement, &slots)).or_default());
    });
    let (mut live, mut pending) = (FxHashSet::default(), sources.remove(&None).unwrap_or_default());
    while let Some(local) = pending.pop() {
        live.insert(local);
        pending.extend(sources.remove(&Some(local)).unwrap_or_default());
    }
    sweep(&mut function.body, &live, &slots);
    function.slots.retain(|(slot, _)| live.contains(slot));
}

/// The variable or slot that a statement writes, if it does nothing else.
fn only_effect(statement: &Statement, slots: &FxHashSet<Local>) -> Option<Local> {
    match statement {
        Statement::Define(local, _) | Statement::Assign(local, _) | Statement::Reduce(local, ..) => Some(*local),
        Statement::Store { address, .. } | Statement::Copy { to: address, .. } | Statement::Clear { address, .. } => {
            address.base().filter(|base| slots.contains(base))
        }
        _ => None,
    }
}

fn sweep(body: &mut Vec<Statement>, live: &FxHashSet<Local>, slots: &FxHashSet<Local>) {
    body.retain(|statement| only_effect(statement, slots).is_none_or(|written| live.contains(&written)));
    for statement in body {
        match statement {
            Statement::Call { result, .. } => *result = result.filter(|result| live.contains(result)),
            Statement::If { then, otherwise, .. } => {
                sweep(then, live, slots);
                sweep(otherwise, live, slots);
            }
            Statement::For(For { body, .. }) | Statement::Repeat(body) | Statement::Block(_, body) => {
                sweep(body, live, slots);
            }
            _ => {}
        }
    }
}
