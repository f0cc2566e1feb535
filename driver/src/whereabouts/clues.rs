//! What tells one evaluation of an expression from its others: the rows that it reads, and where its loops stand.

use std::collections::HashSet;

use rw_ir::{ColumnId, Op, Prim, Role, TableId, TermId, Terms, Type, Var};

use super::origins::origin;

#[derive(Clone, Debug)]
pub(super) enum Subject {
    /// With the columns that are read from it.
    Row(TableId, Vec<ColumnId>),
    /// Of a dictionary or a group, with the type of each of its scalars.
    Key(Vec<Type>),
    Position,
    Step,
}

#[derive(Clone, Debug)]
pub(super) struct Clue {
    pub subject: Subject,
    /// The scalars that a failure must carry. An optional one in a key takes two: whether it is there, and its value.
    pub scalars: Vec<TermId>,
}

/// A loop's variable.
#[derive(Clone, Copy)]
pub(super) struct Binder {
    pub var: Var,
    /// A term for its position or step. For a state, that is the step of its loop.
    pub position: TermId,
}

/// The clues to some expressions, inside these binders, outermost first.
pub(super) fn clues(terms: &mut Terms, expressions: &[TermId], binders: &[Binder]) -> Vec<Clue> {
    let mut vars: Vec<_> = expressions.iter().flat_map(|&expression| terms.free(expression)).copied().collect();
    let mut reads = Reads { terms, rows: Vec::new(), seen: HashSet::new() };
    expressions.iter().for_each(|&expression| reads.visit(expression, &vars));
    let Reads { terms, mut rows, .. } = reads;

    terms.add_enclosing_variables(&mut vars);
    let (mut clues, mut taken) = (Vec::new(), HashSet::new());
    let mut innermost: Vec<_> = binders.iter().rev().filter(|binder| taken.insert(binder.var)).collect();
    innermost.reverse();
    for binder in innermost.into_iter().filter(|binder| vars.contains(&binder.var)) {
        let count = terms.bound_of(binder.var);
        let key = count.and_then(|count| key_at(terms, count, binder.position));
        let is_in_a_row = rows.iter().any(|row| terms.mentions(row.scalars[0], binder.var));
        let at = |subject| Some(Clue { subject, scalars: vec![binder.position] });
        clues.extend(match (terms.role(binder.var), count.map(|count| terms.op(count))) {
            _ if key.is_some() => key,
            _ if is_in_a_row => None,
            (_, Some(&Op::Rows(table))) => {
                let one = terms.int(1);
                let number = terms.prim(Prim::Add, &[binder.position, one]);
                rows.push(Clue { subject: Subject::Row(table, Vec::new()), scalars: vec![number] });
                None
            }
            (Role::State { count, .. }, _) if vars.iter().any(|&var| terms.role(var) == Role::Step { count }) => None,
            (Role::Index { .. }, _) => at(Subject::Position),
            _ => at(Subject::Step),
        });
    }
    clues.extend(rows);
    clues
}

/// The key at a position, if the count is that of the items of a dictionary.
fn key_at(terms: &mut Terms, count: TermId, position: TermId) -> Option<Clue> {
    let (Op::Len, &[collection]) = terms.view(count) else { return None };
    let items = match (terms.op(collection), terms.ty(collection)) {
        (Op::Items, _) => collection,
        (_, Type::Dict(..)) => terms.add(Op::Items, &[collection]),
        _ => return None,
    };
    let item = terms.at(items, position);
    let (key, mut types, mut scalars) = (terms.field(item, 0), Vec::new(), Vec::new());
    flatten(terms, key, &mut types, &mut scalars);
    Some(Clue { subject: Subject::Key(types), scalars })
}

fn flatten(terms: &mut Terms, key: TermId, types: &mut Vec<Type>, scalars: &mut Vec<TermId>) {
    let ty = terms.ty(key).clone();
    match &ty {
        Type::Optional(payload) if payload.is_scalar() => {
            scalars.extend([Op::IsSome, Op::Unwrap].map(|op| terms.add(op, &[key])));
            types.push(ty);
        }
        _ if ty.is_scalar() => {
            scalars.push(key);
            types.push(ty);
        }
        _ => (0..ty.fields().count()).for_each(|position| {
            let field = terms.field(key, position);
            flatten(terms, field, types, scalars);
        }),
    }
}

struct Reads<'a> {
    terms: &'a mut Terms,
    rows: Vec<Clue>,
    seen: HashSet<TermId>,
}

impl Reads<'_> {
    /// Notes the cells under a term whose rows follow from the `known` variables.
    fn visit(&mut self, term: TermId, known: &[Var]) {
        let free = self.terms.free(term);
        // A variable that a term does not mention may be bound anew inside it.
        let known: Vec<_> = free.iter().copied().filter(|var| known.contains(var)).collect();
        let (op, is_known) = (self.terms.op(term), known.len() == free.len());
        if (known.is_empty() && !op.binders().is_empty()) || !self.seen.insert(term) {
            return;
        }
        if is_known
            && matches!(op, Op::Cell(_) | Op::Field(_) | Op::At | Op::Index | Op::Get)
            && let Some((column, row)) = origin(self.terms, term)
        {
            self.note(column, row);
        }
        self.terms.args(term).to_vec().into_iter().for_each(|arg| self.visit(arg, &known));
    }

    fn note(&mut self, column: ColumnId, row: TermId) {
        for clue in self.rows.iter_mut().filter(|clue| clue.scalars == [row]) {
            if let Subject::Row(table, columns) = &mut clue.subject
                && *table == column.table
            {
                return columns.extend((!columns.contains(&column)).then_some(column));
            }
        }
        self.rows.push(Clue { subject: Subject::Row(column.table, vec![column]), scalars: vec![row] });
    }
}
