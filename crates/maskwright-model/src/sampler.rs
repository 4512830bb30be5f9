//! Picks a token from masked logits.

use maskwright::TokenId;
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;

use crate::error::ModelError;

/// How a reply is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// 0 always takes the likeliest allowed token; 1 draws by the model's own probabilities.
    pub temperature: f32,
    /// The same seed gives the same reply.
    pub seed: u64,
    /// The budget: the reply ends, valid, within this many tokens, the stop token included.
    pub max_tokens: usize,
}

pub(crate) struct Sampler {
    temperature: f32,
    random: StdRng,
}

impl Sampler {
    pub(crate) fn new(Sampling { temperature, seed, .. }: Sampling) -> Result<Self, ModelError> {
        if !(0.0..f32::INFINITY).contains(&temperature) {
            return Err(ModelError::BadTemperature(temperature));
        }
        Ok(Self { temperature, random: StdRng::seed_from_u64(seed) })
    }

    /// Never picks a token whose logit is -∞.
    pub(crate) fn pick(&mut self, logits: &[f32]) -> Result<TokenId, ModelError> {
        let best = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let index = if !best.is_finite() {
            None
        } else if self.temperature == 0.0 {
            logits.iter().position(|&logit| logit == best)
        } else {
            let weight = |logit: &f32| f64::from(((logit - best) / self.temperature).exp());
            let weights = WeightedIndex::new(logits.iter().map(weight));
            weights.ok().map(|weights| weights.sample(&mut self.random))
        };
        index.map(|index| TokenId(index as u32)).ok_or(ModelError::NoUsableLogit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORBIDDEN: f32 = f32::NEG_INFINITY;

    fn sampler(temperature: f32) -> Result<Sampler, ModelError> {
        Sampler::new(Sampling { temperature, seed: 1, max_tokens: 1 })
    }

    fn counts(temperature: f32) -> [u32; 4] {
        let mut sampler = sampler(temperature).unwrap();
        let mut counts = [0; 4];
        for _ in 0..4000 {
            counts[sampler.pick(&[FORBIDDEN, 0.0, 3_f32.ln(), FORBIDDEN]).unwrap().index()] += 1;
        }
        counts
    }

    #[test]
    fn temperature_spreads_the_draws_over_allowed_tokens_only() {
        assert_eq!(counts(0.0), [0, 0, 4000, 0]);
        assert_eq!(counts(f32::MIN_POSITIVE), [0, 0, 4000, 0]);
        assert!(matches!(counts(1.0), [0, 900..1100, _, 0]));
        assert!(matches!(counts(f32::MAX), [0, 1900..2100, _, 0]));
    }

    #[test]
    fn bad_temperatures_and_logits_are_errors() {
        for temperature in [-0.1, f32::NAN, f32::INFINITY] {
            assert!(matches!(sampler(temperature), Err(ModelError::BadTemperature(_))));
        }
        for temperature in [0.0, 1.0] {
            let picked = sampler(temperature).unwrap().pick(&[FORBIDDEN, f32::NAN]);
            assert!(matches!(picked, Err(ModelError::NoUsableLogit)));
        }
    }
}
