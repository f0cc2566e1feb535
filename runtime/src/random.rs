//! Random draws, each a pure function of a key.
//!
//! None fails: the prelude checks the parameters first, and a draw with one out of range gives `nan` or 0.

use rand_distr::{Binomial, Distribution, Gamma, Open01, Poisson, StandardNormal};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

fn generator(key: i64) -> SplitMix64 {
    SplitMix64::seed_from_u64(key as u64)
}

fn scramble(bits: i64) -> i64 {
    generator(bits).next_u64() as i64
}

/// The key for one position, or one place in the program, under another key.
pub fn mix(key: i64, counter: i64) -> i64 {
    scramble(scramble(key) ^ counter)
}

/// Strictly between 0 and 1.
pub fn uniform(key: i64) -> f64 {
    Open01.sample(&mut generator(key))
}

/// With mean 0 and variance 1.
pub fn normal(key: i64) -> f64 {
    StandardNormal.sample(&mut generator(key))
}

/// With rate 1.
pub fn gamma(key: i64, shape: f64) -> f64 {
    let distribution = Gamma::new(shape, 1.0).ok().filter(|_| shape.is_finite());
    distribution.map_or(f64::NAN, |gamma| gamma.sample(&mut generator(key)))
}

pub fn poisson(key: i64, rate: f64) -> i64 {
    Poisson::new(rate).map_or(0, |poisson| poisson.sample(&mut generator(key)) as i64)
}

pub fn binomial(key: i64, trials: i64, probability: f64) -> i64 {
    let distribution = Binomial::new(trials.max(0) as u64, probability);
    distribution.map_or(0, |binomial| binomial.sample(&mut generator(key)) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_keys_give_unrelated_draws() {
        const COUNT: i64 = 20_000;
        let centred = |outer, inner| uniform(mix(mix(0, outer), inner)) - 0.5;
        for (across, down) in [(0, 1), (1, 0), (1, -1)] {
            let products =
                (0..COUNT).map(|at| centred(at / 100, at % 100) * centred(at / 100 + across, at % 100 + down));
            let correlation = 12.0 * products.sum::<f64>() / COUNT as f64;
            assert!(correlation.abs() < 4.0 / (COUNT as f64).sqrt(), "{correlation}");
        }
    }

    #[test]
    fn extreme_parameters_end() {
        for key in 0..200 {
            assert!(gamma(key, f64::INFINITY).is_nan() && gamma(key, 1e300) > 1e299 && gamma(key, 1e-300) >= 0.0);
            assert!(poisson(key, 0.0) == 0 && poisson(key, f64::NAN) == 0 && poisson(key, 1e18) > 9 * 10i64.pow(17));
            assert!(binomial(key, i64::MAX, 0.5) > i64::MAX / 3 && binomial(key, i64::MAX, 1e-300) == 0);
            assert_eq!([0.0, 1.0, f64::NAN].map(|probability| binomial(key, 9, probability)), [0, 9, 0]);
        }
    }
}
