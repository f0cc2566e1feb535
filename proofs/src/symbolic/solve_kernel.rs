//! Small linear systems, by Cramer's rule.

use z3::ast::{Int, Real};

use super::{List, Symbolic, Unsupported};
use crate::logic::{and, choose, folded, int, not};

pub const LARGEST_ORDER: usize = 3;

/// The result of [`Kernel::Solve`](rw_ir::Kernel::Solve), for an order of at most `most`.
pub fn solve(order: &Int, most: usize, reals: &List) -> Result<Symbolic, Unsupported> {
    let capacity = reals.capacity.filter(|_| most <= LARGEST_ORDER).ok_or(Unsupported("large linear systems"))?;
    let entry = |at: usize| reals.at(&int(at)).real();
    let mut result = List::repeated(Real::from_rational(0, 1).into(), 0);
    for n in 1..=most {
        let columns: Vec<Vec<_>> = (0..n).map(|column| (0..n).map(|row| entry(row * n + column)).collect()).collect();
        let whole = determinant(&columns);
        for width in 1..=capacity.saturating_sub(n * n) / n {
            let unknown = |at: usize| {
                let mut replaced = columns.clone();
                replaced[at / width] = (0..n).map(|row| entry(n * n + row * width + at % width)).collect();
                (determinant(&replaced) / &whole).into()
            };
            let length = choose(&not(&whole.eq(Real::from_rational(0, 1))), &int(n * width), &int(0));
            let fits = and(&folded(order.eq(int(n))), &folded(reals.length.eq(int(n * (n + width)))));
            result = Symbolic::choose(&fits, &List::listed(length, (0..n * width).map(unknown).collect()), &result);
        }
    }
    Ok(result)
}

fn determinant(columns: &[Vec<Real>]) -> Real {
    let Some((first, rest)) = columns.split_first() else { return Real::from_rational(1, 1) };
    first.iter().enumerate().fold(Real::from_rational(0, 1), |total, (row, entry)| {
        let minor: Vec<_> = rest.iter().map(|column| [&column[..row], &column[row + 1..]].concat()).collect();
        let term = entry * determinant(&minor);
        if row % 2 == 0 { total + term } else { total - term }
    })
}
