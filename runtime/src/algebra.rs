//! Factorisations and products of dense matrices, on one thread so that their bits do not depend on the number of threads.
//!
//! Each factorisation takes the order `n` of a square matrix and entries that begin with its rows. It gives no entries if there is
//! no answer, and otherwise at most one more than twice as many as it is given.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Accum, MatMut, MatRef, Par, Side};

pub type Kernel = fn(usize, &[f64]) -> Vec<f64>;

fn square(n: usize, entries: &[f64]) -> Option<MatRef<'_, f64>> {
    Some(MatRef::from_row_major_slice(entries.get(..n.checked_mul(n)?)?, n, n))
}

fn by_rows(matrix: MatRef<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

/// Whether some pivot is no more than the rounding error of the terms that cancelled to give it. Unlike a fixed
/// threshold, this accepts columns of very different scales.
fn is_singular(factors: &PartialPivLu<f64>) -> bool {
    let (lower, upper) = (factors.L(), factors.U());
    (0..upper.nrows()).any(|k| {
        let cancelled: f64 = (0..k).map(|j| (lower[(k, j)] * upper[(j, k)]).abs()).sum();
        cancelled.is_finite() && upper[(k, k)].abs() <= cancelled * f64::EPSILON * k as f64
    })
}

/// The `X` for which `A X = B`, where the rows of `B` follow those of `A`.
pub fn solve(n: usize, entries: &[f64]) -> Vec<f64> {
    let Some(matrix) = square(n, entries).filter(|_| n > 0 && entries.len().is_multiple_of(n)) else {
        return Vec::new();
    };
    let (factors, right) = (matrix.partial_piv_lu(), &entries[n * n..]);
    if is_singular(&factors) {
        return Vec::new();
    }
    by_rows(factors.solve(MatRef::from_row_major_slice(right, n, right.len() / n)).as_ref())
}

/// The lower triangular `L` for which `L Lᵀ = A`. Only the lower triangle of `A` is read.
pub fn cholesky(n: usize, entries: &[f64]) -> Vec<f64> {
    square(n, entries)
        .and_then(|matrix| matrix.llt(Side::Lower).ok())
        .map_or_else(Vec::new, |factors| by_rows(factors.L()))
}

/// The logarithm of the determinant, which is `nan` if that is negative.
pub fn log_determinant(n: usize, entries: &[f64]) -> Vec<f64> {
    let Some(matrix) = square(n, entries) else { return Vec::new() };
    let factors = matrix.partial_piv_lu();
    if is_singular(&factors) {
        return vec![f64::NEG_INFINITY];
    }
    let (pivots, order) = (factors.U().diagonal().column_vector(), factors.P().arrays().0);
    let inversions: usize = (0..n).map(|i| order[..i].iter().filter(|&&earlier| earlier > order[i]).count()).sum();
    let is_positive = (inversions + pivots.iter().filter(|&&pivot| pivot < 0.0).count()).is_multiple_of(2);
    vec![if is_positive { pivots.iter().fold(0.0, |sum, pivot| sum + pivot.abs().ln()) } else { f64::NAN }]
}

/// The eigenvalues of a symmetric matrix in ascending order, then the matrix whose columns are their eigenvectors.
/// The largest entry of each eigenvector is positive. Only the lower triangle is read.
pub fn symmetric_eigen(n: usize, entries: &[f64]) -> Vec<f64> {
    let matrix = square(n, entries).filter(|matrix| n > 0 && matrix.is_all_finite());
    let Some(found) = matrix.and_then(|matrix| matrix.self_adjoint_eigen(Side::Lower).ok()) else { return Vec::new() };
    let mut vectors = found.U().to_owned();
    for vector in vectors.col_iter_mut() {
        // Entries that tie but for rounding must not decide the sign.
        let is_largest = |entry: &&f64| entry.abs() >= vector.norm_max() * (1.0 - 1e-9);
        if vector.as_ref().iter().find(is_largest).is_some_and(|&largest| largest < 0.0) {
            vector.iter_mut().for_each(|entry| *entry = 0.0 - *entry);
        }
    }
    found.S().column_vector().iter().copied().chain(by_rows(vectors.as_ref())).collect()
}

/// The product of two matrices whose shared side is `n`. The entries are the number of rows of the first, which is at
/// most `n`, then those rows, then the columns of the second.
pub fn product(n: usize, entries: &[f64]) -> Vec<f64> {
    let Some((&rows, entries)) = entries.split_first().filter(|_| n > 0) else { return Vec::new() };
    let rows = (rows as usize).min(n);
    let Some((left, right)) = entries.split_at_checked(rows.saturating_mul(n)) else { return Vec::new() };
    let columns = right.len() / n;
    let mut results = vec![0.0; rows * columns];
    matmul(
        MatMut::from_row_major_slice_mut(&mut results, rows, columns),
        Accum::Replace,
        MatRef::from_row_major_slice(left, rows, n),
        MatRef::from_column_major_slice(&right[..columns * n], n, columns),
        1.0,
        Par::Seq,
    );
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singularity_does_not_depend_on_scale() {
        assert_eq!(solve(2, &[49.0, 49.0, 49.0, 49.0, 1.0, 1.0]), [0.0; 0]);
        assert_eq!(solve(3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 1.0, 1.0]), [0.0; 0]);
        assert_eq!(solve(2, &[0.0; 6]), [0.0; 0]);
        let (tiny, huge) = (2f64.powi(-200), 2f64.powi(200));
        assert_eq!(solve(2, &[huge, 0.0, 0.0, tiny, huge, tiny]), [1.0, 1.0]);
    }

    #[test]
    fn the_determinant_has_the_sign_of_the_row_swaps() {
        assert!(log_determinant(2, &[0.0, 1.0, 1.0, 0.0])[0].is_nan());
        assert_eq!(log_determinant(2, &[0.0, -1.0, 1.0, 0.0]), [0.0]);
        assert_eq!(log_determinant(0, &[]), [0.0]);
    }

    #[test]
    fn too_few_entries_give_no_answer() {
        for kernel in [solve, cholesky, log_determinant, symmetric_eigen] {
            assert_eq!([kernel(2, &[1.0]), kernel(usize::MAX, &[1.0])], [[0.0; 0]; 2]);
        }
    }
}
