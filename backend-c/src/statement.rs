//! Prints statements.

use std::collections::BTreeMap;

use rw_lower::code::{For, Label, Local, Reduction, Statement, locals_defined, locals_read, walk};

use crate::file::{Printer, declaration};

/// Clang refuses more than 256 levels, and a row of a wide table can have a test for each column.
const DEEPEST_BRACES: usize = 32;

/// The reductions of a loop whose steps depend on each other in no other way, so that they can run in vector lanes.
fn reductions(each: &For) -> Option<BTreeMap<Local, Reduction>> {
    let (own, read) = (locals_defined(&each.body), locals_read(&each.body));
    let (mut reductions, mut in_lanes) = (BTreeMap::new(), true);
    walk(&each.body, &mut |statement| {
        in_lanes &= match statement {
            Statement::Define(..) | Statement::If { .. } => true,
            Statement::Assign(local, _) => own.contains(local),
            Statement::Reduce(local, ..) if own.contains(local) => true,
            Statement::Reduce(local, op, _) => !read.contains(local) && *reductions.entry(*local).or_insert(*op) == *op,
            Statement::Store { .. } => each.independent,
            _ => false,
        }
    });
    in_lanes.then_some(reductions)
}

fn exits_to(body: &[Statement], label: Label) -> bool {
    let mut found = false;
    walk(body, &mut |statement| found |= matches!(statement, Statement::Exit(target) if *target == label));
    found
}

impl Printer<'_> {
    pub fn line(&mut self, line: &str) {
        self.text += &format!("{:indent$}{line}\n", "", indent = 4 * self.depth);
    }

    pub fn statements(&mut self, body: &[Statement]) {
        for statement in body {
            let last_line = self.statement(statement);
            self.line(&last_line);
        }
    }

    /// Prints the line that opens a body, and the body. Gives the line that closes it.
    fn braced(&mut self, head: &str, body: &[Statement]) -> String {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        self.statements(body);
        self.depth -= 1;
        "}".into()
    }

    /// Likewise for a branch, without braces. Jumping over declarations is harmless, since no two share a name.
    fn jumps(&mut self, condition: &str, then: &[Statement], otherwise: &[Statement]) -> String {
        let label = self.text.len();
        self.line(&format!("if (!({condition})) goto else_{label};"));
        self.statements(then);
        if otherwise.is_empty() {
            return format!("else_{label}:;");
        }
        self.line(&format!("goto end_{label}; else_{label}:;"));
        self.statements(otherwise);
        format!("end_{label}:;")
    }

    /// Prints all the lines of a statement but the last, which it gives.
    fn statement(&mut self, statement: &Statement) -> String {
        match statement {
            Statement::Define(local, value) => {
                format!("{} = {};", declaration(local.ty, &self.name(*local)), self.expression(value))
            }
            Statement::Assign(local, value) => format!("{} = {};", self.name(*local), self.expression(value)),
            Statement::Reduce(local, op, term) => {
                let (total, term) = (self.name(*local), self.expression(term));
                match op {
                    Reduction::Add => format!("{total} += {term};"),
                    Reduction::Multiply => format!("{total} *= {term};"),
                    Reduction::Max => format!("{total} = rw_max({total}, {term});"),
                    Reduction::Or => format!("{total} |= {term};"),
                }
            }
            Statement::Store { address, value } => {
                format!("{} = {};", self.word(address, value.ty()), self.expression(value))
            }
            Statement::Copy { to, from, words } => {
                format!("memcpy({}, {}, sizeof(rw_word[{words}]));", self.expression(to), self.expression(from))
            }
            Statement::Clear { address, words } => {
                format!(
                    "memset({}, 0, sizeof(rw_word) * (size_t)({}));",
                    self.expression(address),
                    self.expression(words)
                )
            }
            Statement::Prefetch { address, words } => self.call("rw_prefetch", [address, words]) + ";",
            Statement::Call { result, callee, arguments } => {
                let result = result.map(|local| declaration(local.ty, &self.name(local)) + " = ");
                let function = self.callee(*callee);
                format!("{}{};", result.unwrap_or_default(), self.call(&function, arguments))
            }
            Statement::If { condition, rare, then, otherwise } => {
                let condition = if *rare { self.call("RW_RARELY", [condition]) } else { self.expression(condition) };
                if self.depth >= DEEPEST_BRACES {
                    return self.jumps(&condition, then, otherwise);
                }
                let end = self.braced(&format!("if ({condition})"), then);
                if otherwise.is_empty() { end } else { self.braced("} else", otherwise) }
            }
            Statement::For(each) => self.for_loop(each),
            Statement::Repeat(body) => self.braced("for (;;)", body),
            Statement::Block(label, body) => {
                let end = match &**body {
                    [only @ (Statement::Repeat(_) | Statement::For(_))] => self.statement(only),
                    _ => self.braced("", body),
                };
                if exits_to(body, *label) { format!("{end} done_{}:;", label.0) } else { end }
            }
            Statement::Exit(label) => format!("goto done_{};", label.0),
            Statement::Return(value) => format!("return {};", self.expression(value)),
        }
    }

    fn for_loop(&mut self, each: &For) -> String {
        if let Some(reductions) = reductions(each) {
            let clause = |(local, op)| {
                let symbol = match op {
                    Reduction::Add => "+",
                    Reduction::Multiply => "*",
                    Reduction::Max => "max",
                    Reduction::Or => "|",
                };
                format!("reduction({symbol}: {})", self.name(local))
            };
            let clauses: Vec<_> = reductions.into_iter().map(clause).collect();
            self.line(&format!("RW_SIMD({})", clauses.join(" ")));
        }
        let (index, start, end) = (self.name(each.index), self.expression(&each.start), self.expression(&each.end));
        self.braced(&format!("for (int64_t {index} = {start}; {index} < {end}; {index}++)"), &each.body)
    }
}
