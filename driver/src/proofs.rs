//! What `rw prove` finds, about rw itself or about one program.

use std::fmt;

use rw_ir::{Op, Program, Terms};
use rw_proofs::{Agreement, Counterexample, OperatorLaw, PlanCheck, Verdict, check_plan, prove_inverse, prove_law};

use crate::{Blame, Error, Options, Session, Source, on_big_stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// For all sizes.
    Proved,
    /// For small sizes.
    Checked,
    Refuted,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub subject: String,
    pub standing: Standing,
    pub verdict: String,
}

impl Finding {
    fn new(subject: impl Into<String>, verdict: &Verdict) -> Finding {
        let standing = match verdict {
            Verdict::Proved | Verdict::ProvedByInduction => Standing::Proved,
            Verdict::Checked { .. } => Standing::Checked,
            Verdict::Refuted(_) => Standing::Refuted,
            Verdict::Unknown(_) => Standing::Unknown,
        };
        Finding { subject: subject.into(), standing, verdict: verdict.to_string() }
    }

    fn of_check(subject: &str, check: &PlanCheck) -> Finding {
        let standing = match check.agreement {
            Agreement::Checked { .. } => Standing::Checked,
            Agreement::Differs(_) => Standing::Refuted,
            Agreement::Unknown(_) => Standing::Unknown,
        };
        Finding { subject: subject.into(), standing, verdict: check.to_string() }
    }
}

/// The findings about one kind of thing. It prints as a line for each, and then the totals if there are several.
#[derive(Clone, Debug)]
pub struct Findings {
    /// In the plural.
    pub kind: &'static str,
    pub each: Vec<Finding>,
}

impl Findings {
    pub fn count(&self, standing: Standing) -> usize {
        self.each.iter().filter(|finding| finding.standing == standing).count()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.each.iter().map(|finding| finding.subject.chars().count() + 1).max().unwrap_or(0);
        for Finding { subject, verdict, .. } in &self.each {
            writeln!(out, "{:width$} {verdict}", format!("{subject}:"))?;
        }
        if self.each.len() < 2 {
            return Ok(());
        }
        let phrases = [
            (Standing::Proved, "proved for all sizes"),
            (Standing::Checked, "checked for small sizes only"),
            (Standing::Refuted, "refuted"),
            (Standing::Unknown, "unknown"),
        ];
        let met = phrases.into_iter().filter(|&(standing, _)| self.count(standing) > 0);
        let totals: Vec<_> = met.map(|(standing, phrase)| format!("{} {phrase}", self.count(standing))).collect();
        writeln!(out, "{} {}: {}", self.each.len(), self.kind, totals.join(", "))
    }
}

/// An error if anything is refuted or unknown.
pub fn require_proved(found: &[Findings]) -> Result<(), Error> {
    let count = |standing| found.iter().map(|findings| findings.count(standing)).sum::<usize>();
    match (count(Standing::Refuted), count(Standing::Unknown)) {
        (0, 0) => Ok(()),
        (refuted, unknown) => {
            let message = format!("not everything is proved: {refuted} refuted, {unknown} unknown");
            Err(Error::new(Blame::Program, message, None))
        }
    }
}

fn laws(kind: &'static str, terms: &Terms) -> Findings {
    Findings { kind, each: terms.laws.iter().map(|law| Finding::new(&*law.name, &prove_law(terms, law))).collect() }
}

fn inverses(terms: &Terms) -> Findings {
    let each =
        terms.inverses.iter().map(|own| Finding::new(format!("inverse {}", own.name), &prove_inverse(terms, own)));
    Findings { kind: "inverses", each: each.collect() }
}

/// Proves the laws of the interpreter's operators and of merging, and the optimiser's rules and inverses from
/// the text that it uses.
pub fn prove_built_in() -> Result<Vec<Findings>, Error> {
    Ok(on_big_stack(|| {
        let operators = OperatorLaw::all().map(|law| Finding::new(law.name, &law.prove())).collect();
        vec![
            Findings { kind: "laws of the interpreter", each: operators },
            laws("rules", &rw_rewrites::catalogue_laws()),
            inverses(rw_rewrites::built_in_inverses()),
            laws("merge laws", &rw_proofs::merge_laws()),
            laws("repair laws", &rw_rewrites::repair_laws()),
        ]
    })?)
}

/// Proves a program's rules and inverses, and compares its plans with it on all small tables.
///
/// A rule or inverse that is not proved is an error, as it is for every other use of the program.
pub fn prove(source: &Source, options: &Options) -> Result<Vec<Findings>, Error> {
    on_big_stack(|| Ok(Session::open(source, options)?.prove()))?
}

impl Session<'_> {
    /// What [`prove`] finds.
    pub fn prove(self) -> Vec<Findings> {
        let terms = &self.program().terms;
        let mut all = vec![laws("rules", terms), inverses(terms)];
        let plans = self.check_plans().into_iter().map(|(name, check)| Finding::of_check(name, &check));
        all.push(Findings { kind: "plans", each: plans.collect() });
        all.retain(|findings| !findings.each.is_empty());
        all
    }

    /// Proves the rule of this name, if the program or rw has one.
    pub fn prove_rule(&self, name: &str) -> Option<Finding> {
        let prove = |terms: &Terms| {
            let law = terms.laws.iter().rfind(|law| &*law.name == name)?;
            Some(Finding::new(name, &prove_law(terms, law)))
        };
        prove(&self.program().terms).or_else(|| prove(&rw_rewrites::catalogue_laws()))
    }

    /// Compares the halves of a result that is a pair, on all small tables.
    pub fn prove_equal(&self) -> Result<Finding, Error> {
        let Program { mut terms, root } = self.program().clone();
        let [left, right] = [0, 1].map(|half| terms.ty(root).field(half).cloned());
        if left.is_none() || left != right {
            let message = format!("the two sides must have one type, but they are {}", terms.ty(root));
            return Err(Error::new(Blame::Program, message, None));
        }
        let [left, root] = [0, 1].map(|half| terms.add(Op::Field(half), &[root]));
        let mut right = Program { terms, root };
        rw_ir::place(&mut right);
        let mut check = check_plan(left, &right);
        let Agreement::Differs(Counterexample { values, left, right }) = &mut check.agreement else {
            return Ok(Finding::of_check("the equation", &check));
        };
        values.extend([format!("left:  {left}"), format!("right: {right}")]);
        let verdict = format!("false\n  {}", values.join("\n  "));
        Ok(Finding { subject: "the equation".into(), standing: Standing::Refuted, verdict })
    }
}
