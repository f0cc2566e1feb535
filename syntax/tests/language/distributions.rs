//! Each distribution has the mean and the variance that its parameters say.

use crate::world::{World, fails};

const DRAWS: usize = 3000;

#[test]
fn moments_are_within_five_standard_errors() {
    let scale = "[[2, 1], [1, 3]]";
    let cases: &[(&str, f64, f64)] = &[
        ("uniform(1, 3)", 2.0, 1.0 / 3.0),
        ("normal(1, 3)", 1.0, 9.0),
        ("gamma(3, 2)", 1.5, 0.75),
        ("gamma(0.5, 2)", 0.25, 0.125),
        ("inv_gamma(11, 20)", 2.0, 4.0 / 9.0),
        ("inv_gauss(2, 8)", 2.0, 1.0),
        ("beta(1, 3)", 0.25, 3.0 / 80.0),
        ("beta(0.001, 0.003)", 0.25, 0.1875 / 1.004),
        ("bernoulli(0.2)", 0.2, 0.16),
        ("binomial(50, 0.2)", 10.0, 8.0),
        ("poisson(30)", 30.0, 30.0),
        ("categorical([0, 1, 0, 3, 0])", 2.5, 0.75),
        ("categorical({\"b\": 1, \"a\": 4}) == \"b\"", 0.2, 0.16),
        ("multinomial(10, [1, 0, 1, 3])[2]", 2.0, 1.6),
        ("multinomial(10, [1, 0, 1, 3])[0]", 2.0, 1.6),
        ("dirichlet([1, 2, 1])[0]", 0.25, 3.0 / 80.0),
        (&format!("sum(mv_normal([1, 2], {scale}))"), 3.0, 7.0),
        (&format!("wishart(4, {scale})[0][1]"), 4.0, 28.0),
        (&format!("wishart(4, {scale})[1][1]"), 12.0, 72.0),
        (&format!("inv_wishart(23, {scale})[1][1]"), 0.15, 0.0025),
    ];
    for (draw, mean, variance) in cases {
        let program = format!(
            "let xs = [real({draw}) - {mean:?} for _ in range({DRAWS})]
             [mean(xs) / stdev(xs), (mean(xs ** 2) - {variance:?}) / stdev(xs ** 2)] * sqrt({DRAWS})"
        );
        let errors: [f64; 2] = serde_json::from_str(&World::default().run(&program).unwrap()).unwrap();
        assert!(errors.iter().all(|error| error.abs() < 5.0), "{draw} is off by {errors:?} standard errors");
    }
}

#[test]
fn parameters_out_of_range_are_errors() {
    for (draw, words) in [
        ("uniform(2, 1)", "bounds"),
        ("normal(0, -1)", "standard deviation"),
        ("normal(0, nan)", "standard deviation"),
        ("gamma(0, 1)", "shape"),
        ("inv_gamma(1, 0)", "scale"),
        ("inv_gauss(-1, 1)", "mean"),
        ("beta(1, 0)", "shape"),
        ("bernoulli(1.5)", "probability"),
        ("binomial(-1, 0.5)", "trials"),
        ("poisson(-1)", "rate"),
        ("categorical([0, 0])", "weights"),
        ("multinomial(3, [2, -1])", "weight"),
        ("dirichlet([1, 0])", "shape"),
        ("mv_normal([0, 0], [[1, 2], [2, 1]])", "positive definite"),
        ("wishart(1, identity(2))", "degrees of freedom"),
    ] {
        fails(draw, words);
    }
}
