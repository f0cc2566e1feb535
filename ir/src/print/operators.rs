//! The operators that bind no variables.

use pretty::RcDoc;

use super::{Doc, ELEMENTS_SHOWN, Grip, Printer, field_name, listed, real, selector, text, unbroken_if_short};
use crate::{Extent, Mark, Monoid, Op, Prim, TermId, Type};

impl Printer<'_> {
    pub(super) fn operator(&mut self, term: TermId) -> (Doc, Grip) {
        let terms = self.terms;
        let (op, args) = terms.view(term);
        let doc = match (op, args) {
            (Op::Int(value), _) if *value < 0 => return (text(value.to_string()), Grip::Sign),
            (Op::Prim(prim), _) => return self.primitive(*prim, args),
            (Op::If, &[condition, then, otherwise]) => return self.conditional(condition, then, otherwise),
            (Op::IsSome | Op::Unwrap, &[found])
                if self.subject.is_some()
                    && let (Op::Get, &[entries, key]) = terms.view(found) =>
            {
                if *op == Op::IsSome {
                    return self.infix(key, "in", entries, Grip::Comparison);
                }
                self.operand(entries, Grip::Atom).append("[").append(self.expression(key)).append("]")
            }
            (Op::IsSome, &[value]) => return (self.operand(value, Grip::Sum).append(" is not null"), Grip::Comparison),
            (Op::Combine(Monoid::Concat), _) => self.call("concat", args),
            (Op::Combine(monoid), &[a, b]) if Monoid::addition(terms.ty(a)).as_ref() == Some(monoid) => {
                return self.infix(a, "+", b, Grip::Sum);
            }
            (Op::Combine(monoid), _) => self.call(super::loops::reduction(monoid), args),
            (Op::Mark(Mark::Cold), _) => text("as_written(…)"),
            (Op::Some | Op::Unwrap | Op::Cast(_) | Op::Mark(_), &[value]) => return self.gripped(value),
            (Op::Otherwise, &[attempt, fallback]) => return self.infix(attempt, "on_error", fallback, Grip::Or),

            (Op::Bool(value), _) => text(value.to_string()),
            (Op::Int(value), _) => text(value.to_string()),
            (Op::Real(bits), _) => text(real(f64::from_bits(*bits))),
            (Op::Text(value), _) => text(format!("{value:?}")),
            (Op::Zero(ty) | Op::Identity(_, ty), _) => text(match ty {
                Type::Optional(_) => "null",
                Type::List(_, Extent::Any) => "[]",
                Type::Dict(..) => "{}",
                _ => "zero",
            }),
            (Op::Var(var), _) => text(self.name(*var)),
            (Op::Given(name, _), []) => text(name.as_ref()),
            (Op::Given(name, _), _) => self.call(name, args),
            (Op::Rows(table), _) => text(format!("len({})", terms.schema(*table).name)),
            (Op::Cell(column), &[row]) => {
                let bound =
                    terms.as_var(row).filter(|&var| !self.is_row_number(var)).and_then(|var| terms.bound_of(var));
                let row = match bound.map(|count| terms.op(count)) {
                    Some(Op::Rows(table)) if *table == column.table => self.expression(row),
                    _ => text(format!("{}[", terms.schema(column.table).name)).append(self.expression(row)).append("]"),
                };
                row.append(selector(&terms.column(*column).name))
            }
            (Op::Dense(kernel), _) => self.call(&format!("{kernel:?}").to_lowercase(), args),
            (Op::Fail(..), _) => text("fail(…)"),
            (Op::Tuple, _) => {
                let fields = if self.subject.is_some() {
                    self.elements(args, |_| String::new())
                } else {
                    self.expressions(args)
                };
                listed("(", fields, if args.len() == 1 { ",)" } else { ")" })
            }
            (Op::Record(names), _) => {
                let fields = self.elements(args, |at| format!("{} = ", field_name(&names[at])));
                listed("{", fields, "}")
            }
            (Op::Field(position), &[whole]) => self.operand(whole, Grip::Atom).append(match terms.ty(whole) {
                Type::Record(fields) => selector(&fields[*position].0),
                _ => format!("[{position}]"),
            }),
            (Op::Tag(tag, ty), _) => self.call(&tag_name(ty, *tag), args),
            (Op::HasTag(tag), &[variant]) => {
                let test = format!(" is {}", tag_name(terms.ty(variant), *tag));
                return (self.operand(variant, Grip::Sum).append(test), Grip::Comparison);
            }
            (Op::List(Extent::Keys(keys)), _) => {
                listed("{", self.elements(args, |at| format!("{:?}: ", keys[at])), "}")
            }
            (Op::List(_), _) => unbroken_if_short(listed("[", self.elements(args, |_| String::new()), "]")),
            (Op::At | Op::Index, &[list, position]) => {
                self.operand(list, Grip::Atom).append("[").append(self.expression(position)).append("]")
            }
            (Op::Entry, &[key, value]) => {
                listed("{", vec![self.expression(key).append(": ").append(self.expression(value))], "}")
            }
            (Op::Build(..) | Op::Fold(..) | Op::Loop { .. } | Op::While { .. } | Op::Let { .. }, _) => {
                self.binder(term)
            }
            // The rest read well as calls of their own names.
            _ => {
                let name = format!("{op:?}").to_lowercase();
                self.call(name.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default(), args)
            }
        };
        (doc, Grip::Atom)
    }

    fn elements(&mut self, elements: &[TermId], label: impl Fn(usize) -> String) -> Vec<Doc> {
        let is_small = |&element: &TermId| !self.terms.loops(element) || self.subject.is_some();
        let is_cut = elements.len() > ELEMENTS_SHOWN + 1 && elements.iter().all(is_small);
        let shown = if is_cut { &elements[..ELEMENTS_SHOWN] } else { elements };
        let mut docs: Vec<_> =
            shown.iter().enumerate().map(|(at, &element)| text(label(at)).append(self.expression(element))).collect();
        docs.extend(is_cut.then(|| text(format!("… {} more", elements.len() - ELEMENTS_SHOWN))));
        docs
    }

    fn primitive(&mut self, prim: Prim, args: &[TermId]) -> (Doc, Grip) {
        let grip = match prim {
            Prim::Neg => return (text("-").append(self.operand(args[0], Grip::Power)), Grip::Sign),
            Prim::Not if let (Op::IsSome, &[value]) = self.terms.view(args[0]) => {
                return (self.operand(value, Grip::Sum).append(" is null"), Grip::Comparison);
            }
            Prim::Not => return (text("not ").append(self.operand(args[0], Grip::Not)), Grip::Not),
            Prim::Add | Prim::Sub => Grip::Sum,
            Prim::Mul | Prim::Div | Prim::FloorDiv | Prim::Mod => Grip::Product,
            Prim::Pow => Grip::Power,
            Prim::Eq | Prim::Ne | Prim::Lt | Prim::Le => Grip::Comparison,
            // The language widens silently.
            Prim::IntToReal => return (self.operand(args[0], Grip::Atom), Grip::Atom),
            _ => return (self.call(prim.name(), args), Grip::Atom),
        };
        self.infix(args[0], prim.name(), args[1], grip)
    }

    fn infix(&mut self, left: TermId, symbol: &str, right: TermId, grip: Grip) -> (Doc, Grip) {
        let (left_grip, right_grip) = match grip {
            Grip::Sum => (Grip::Sum, Grip::Product),
            Grip::Product => (Grip::Product, Grip::Coalesce),
            Grip::Comparison => (Grip::Sum, Grip::Sum),
            Grip::Power => (Grip::Atom, Grip::Sign),
            _ => (grip, grip),
        };
        let left = self.operand(left, left_grip).append(format!(" {symbol}"));
        (left.append(RcDoc::softline()).append(self.operand(right, right_grip)), grip)
    }

    fn conditional(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> (Doc, Grip) {
        let terms = self.terms;
        if terms.as_bool(otherwise) == Some(false) {
            return self.infix(condition, "and", then, Grip::And);
        }
        if terms.as_bool(then) == Some(true) {
            return self.infix(condition, "or", otherwise, Grip::Or);
        }
        if let ((Op::IsSome, [tested]), (Op::Unwrap, [used])) = (terms.view(condition), terms.view(then))
            && tested == used
        {
            return self.infix(*tested, "??", otherwise, Grip::Coalesce);
        }
        // The test before a fallback is long, and no part of what the program says.
        let is_check = self.subject.is_some() && *terms.op(otherwise) == Op::Mark(Mark::Cold);
        let head =
            text("if ").append(if is_check { text("accurate(…)") } else { self.expression(condition) }).append(" then");
        let then = RcDoc::line().append(self.expression(then)).nest(2);
        let otherwise = RcDoc::line().append("else ").append(self.expression(otherwise));
        (head.append(then).append(otherwise).group(), Grip::Open)
    }
}

fn tag_name(variant: &Type, tag: usize) -> String {
    if let Type::Variant(tags) = variant { format!("@{}", tags[tag].0) } else { String::new() }
}
