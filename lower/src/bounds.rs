//! The ranges of ints that follow from the program alone, which make overflow checks needless.

use rw_ir::{Op, Prim, Role, Storage, TermId};

use crate::lowerer::Lowerer;

/// No table or dictionary has more entries: they would not fit in an address space.
const MOST_ROWS: i128 = 1 << 56;
/// How far to look into a term, since variables can make it exponentially large.
const DEPTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub low: i128,
    pub high: i128,
}

impl Bounds {
    const ANY: Bounds = Bounds { low: i64::MIN as i128, high: i64::MAX as i128 };

    fn spanning<const N: usize>(values: [i128; N]) -> Bounds {
        let first = Bounds { low: values[0], high: values[0] };
        values
            .into_iter()
            .fold(first, |so_far, value| Bounds { low: so_far.low.min(value), high: so_far.high.max(value) })
    }

    pub fn within(self, low: i64, high: i64) -> bool {
        i128::from(low) <= self.low && self.high <= i128::from(high)
    }

    pub fn fits(self) -> bool {
        self.within(i64::MIN, i64::MAX)
    }

    pub fn allows(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value.into())
    }
}

impl Lowerer<'_> {
    /// The range of an int, where it has a value.
    pub fn bounds(&self, term: TermId) -> Bounds {
        self.bounds_to(term, DEPTH)
    }

    /// The range of an operation's exact result, which may not fit.
    pub fn exact_bounds(&self, term: TermId) -> Bounds {
        self.exact_bounds_to(term, DEPTH)
    }

    fn bounds_to(&self, term: TermId, depth: usize) -> Bounds {
        let fitted = |bound: i128| bound.clamp(Bounds::ANY.low, Bounds::ANY.high);
        let exact = self.exact_bounds_to(term, depth);
        Bounds { low: fitted(exact.low), high: fitted(exact.high) }
    }

    fn exact_bounds_to(&self, term: TermId, depth: usize) -> Bounds {
        let (op, args) = self.terms.view(term);
        let of = |term| depth.checked_sub(1).map_or(Bounds::ANY, |depth| self.bounds_to(term, depth));
        match (op, args) {
            (Op::Int(value), _) => Bounds::spanning([i128::from(*value)]),
            (Op::Rows(_), _) => Bounds::spanning([0, MOST_ROWS]),
            (Op::Len, _) => Bounds { low: 0, ..Bounds::ANY },
            (Op::Cell(column), _) if self.terms.column(*column).storage == Storage::Int32 => {
                Bounds::spanning([i32::MIN.into(), i32::MAX.into()])
            }
            (Op::Var(var), _) => match self.terms.role(*var) {
                Role::Index { count } | Role::Step { count: Some(count) } => {
                    Bounds::spanning([0, (of(count).high - 1).max(0)])
                }
                Role::Let { value } => of(value),
                _ => Bounds::ANY,
            },
            (Op::Cast(_) | Op::Mark(_) | Op::Let { .. }, [.., value]) => of(*value),
            (Op::Unwrap, &[optional]) if matches!(self.terms.op(optional), Op::Cell(_)) => of(optional),
            (Op::If, &[_, a, b]) | (Op::Prim(Prim::Min | Prim::Max), &[a, b]) => {
                let (a, b) = (of(a), of(b));
                Bounds::spanning([a.low, a.high, b.low, b.high])
            }
            (Op::Prim(Prim::BoolToInt), _) => Bounds::spanning([0, 1]),
            (Op::Prim(prim @ (Prim::Neg | Prim::Abs)), &[a]) => {
                let a = of(a);
                Bounds::spanning(if *prim == Prim::Abs {
                    [0, a.low.abs(), a.high.abs()]
                } else {
                    [-a.low, -a.low, -a.high]
                })
            }
            (Op::Prim(prim @ (Prim::Add | Prim::Sub | Prim::Mul | Prim::FloorDiv | Prim::Mod)), &[a, b]) => {
                let (a, b) = (of(a), of(b));
                match prim {
                    Prim::Add => Bounds::spanning([a.low + b.low, a.high + b.high]),
                    Prim::Sub => Bounds::spanning([a.low - b.high, a.high - b.low]),
                    Prim::Mul => Bounds::spanning([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high]),
                    Prim::FloorDiv if b.low > 0 => {
                        Bounds::spanning([0, a.low.div_euclid(b.low), a.high.div_euclid(b.low)])
                    }
                    Prim::Mod if b.low > 0 => Bounds::spanning([0, b.high - 1]),
                    _ => Bounds::ANY,
                }
            }
            _ => Bounds::ANY,
        }
    }
}
