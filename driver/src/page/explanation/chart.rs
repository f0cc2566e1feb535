//! Costs as the heights of bars, on a logarithmic scale.

use serde::Serialize;

const MOST_GAPS: f64 = 4.0;

/// Heights are percentages.
#[derive(Serialize)]
pub struct Chart {
    pub heights: Vec<f64>,
    /// The cost and the height of each line of the grid.
    ticks: Vec<(f64, f64)>,
}

impl Chart {
    pub fn new(costs: &[f64]) -> Chart {
        let exponents: Vec<_> = costs.iter().map(|cost| cost.max(1.0).log10().min(300.0)).collect();
        let least = exponents.iter().copied().fold(f64::INFINITY, f64::min);
        let greatest = exponents.iter().copied().fold(least, f64::max);
        // The floor is some way below the least cost, so that every bar can be seen.
        let floor = (least - 0.1 * (greatest - least).max(3.0)).floor();
        let span = greatest.ceil() - floor;
        let height = |decades: f64| (decades / span * 1000.0).round() / 10.0;
        let ticks = (0..=span as i32).step_by((span / MOST_GAPS).ceil() as usize);
        Chart {
            heights: exponents.iter().map(|exponent| height(exponent - floor)).collect(),
            ticks: ticks.map(|decades| (10f64.powi(floor as i32 + decades), height(decades.into()))).collect(),
        }
    }
}

#[test]
fn each_factor_of_ten_is_as_high() {
    assert_eq!(Chart::new(&[1e6, 1e5, 1e3]).heights, [100.0, 75.0, 25.0]);
    assert!(Chart::new(&[0.0, f64::NAN, f64::INFINITY]).heights.iter().all(|height| (0.1..=100.0).contains(height)));
}
