//! Picks a token from masked logits.

use std::collections::HashSet;

use maskwright::TokenId;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::error::ModelError;

/// How a reply is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// 0 always takes the likeliest allowed token; 1 draws by the model's own probabilities.
    pub temperature: f32,
    /// Draws among this many of the likeliest allowed tokens. 0 means all.
    pub top_k: usize,
    /// Of those, draws among the fewest whose probabilities add up to this share.
    pub top_p: f32,
    /// Taken from a token's logit if it is already in the reply.
    pub presence_penalty: f32,
    /// Taken from a token's logit for each time that it is in the reply.
    pub frequency_penalty: f32,
    /// The same seed gives the same reply.
    pub seed: u64,
    /// The budget: the reply ends, valid, within this many tokens, the stop token included.
    pub max_tokens: usize,
}

impl Sampling {
    /// Always takes the likeliest allowed token.
    pub const fn greedy(max_tokens: usize) -> Self {
        Self {
            temperature: 0.0,
            top_k: 0,
            top_p: 1.0,
            presence_penalty: 0.0,
            frequency_penalty: 0.0,
            seed: 0,
            max_tokens,
        }
    }
}

pub(crate) struct Sampler {
    sampling: Sampling,
    random: StdRng,
}

/// A token's index, and a weight in proportion to its probability.
type Candidate = (usize, f64);

impl Sampler {
    pub(crate) fn new(sampling: Sampling) -> Result<Self, ModelError> {
        if !(0.0..f32::INFINITY).contains(&sampling.temperature) {
            return Err(ModelError::BadTemperature(sampling.temperature));
        }
        Ok(Self { sampling, random: StdRng::seed_from_u64(sampling.seed) })
    }

    /// Discourages the tokens that the reply already holds.
    pub(crate) fn penalize(&self, logits: &mut [f32], reply: &[TokenId]) {
        let Sampling { presence_penalty, frequency_penalty, .. } = self.sampling;
        if presence_penalty == 0.0 && frequency_penalty == 0.0 {
            return;
        }
        let mut seen = HashSet::new();
        for token in reply {
            let once = if seen.insert(token) { presence_penalty } else { 0.0 };
            logits[token.index()] -= once + frequency_penalty;
        }
    }

    /// Never picks a token whose logit is -∞.
    pub(crate) fn pick(&mut self, logits: &[f32]) -> Result<TokenId, ModelError> {
        let best = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let temperature = self.sampling.temperature;
        let index = if !best.is_finite() {
            None
        } else if temperature == 0.0 {
            logits.iter().position(|&logit| logit == best)
        } else {
            let weights =
                logits.iter().map(|logit| f64::from(((logit - best) / temperature).exp()));
            let candidates = self.likeliest(weights.enumerate().filter(|it| it.1 > 0.0).collect());
            candidates.choose_weighted(&mut self.random, |it| it.1).ok().map(|it| it.0)
        };
        index.map(|index| TokenId(index as u32)).ok_or(ModelError::NoUsableLogit)
    }

    /// Those that `top_k` and `top_p` leave, which is at least one.
    fn likeliest(&self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        let Sampling { top_k, top_p, .. } = self.sampling;
        if top_k == 0 && top_p >= 1.0 {
            return candidates;
        }
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        if top_k > 0 {
            candidates.truncate(top_k);
        }
        let mut wanted = f64::from(top_p) * candidates.iter().map(|it| it.1).sum::<f64>();
        let last = candidates.iter().position(|(_, weight)| {
            wanted -= weight;
            wanted <= 0.0
        });
        candidates.truncate(last.map_or(usize::MAX, |last| last + 1));
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORBIDDEN: f32 = f32::NEG_INFINITY;

    fn at(temperature: f32) -> Sampling {
        Sampling { temperature, seed: 1, ..Sampling::greedy(1) }
    }

    fn sampler(temperature: f32) -> Result<Sampler, ModelError> {
        Sampler::new(at(temperature))
    }

    fn counts(sampling: Sampling) -> [u32; 4] {
        let mut sampler = Sampler::new(sampling).unwrap();
        let mut counts = [0; 4];
        for _ in 0..4000 {
            counts[sampler.pick(&[FORBIDDEN, 0.0, 3_f32.ln(), FORBIDDEN]).unwrap().index()] += 1;
        }
        counts
    }

    #[test]
    fn temperature_spreads_the_draws_over_allowed_tokens_only() {
        assert_eq!(counts(at(0.0)), [0, 0, 4000, 0]);
        assert_eq!(counts(at(f32::MIN_POSITIVE)), [0, 0, 4000, 0]);
        assert!(matches!(counts(at(1.0)), [0, 900..1100, _, 0]));
        assert!(matches!(counts(at(f32::MAX)), [0, 1900..2100, _, 0]));
    }

    #[test]
    fn top_k_and_top_p_keep_the_likeliest() {
        assert_eq!(counts(Sampling { top_k: 1, ..at(1.0) }), [0, 0, 4000, 0]);
        assert_eq!(counts(Sampling { top_p: 0.0, ..at(1.0) }), [0, 0, 4000, 0]);
        assert_eq!(counts(Sampling { top_p: 0.7, ..at(1.0) }), [0, 0, 4000, 0]);
        let both = Sampling { top_k: 3, top_p: 0.8, ..at(1.0) };
        assert!(matches!(counts(both), [0, 900..1100, _, 0]));
    }

    #[test]
    fn penalties_count_presence_once_and_frequency_each_time() {
        let sampling = Sampling { presence_penalty: 1.0, frequency_penalty: 0.25, ..at(0.0) };
        let mut logits = [0.0; 3];
        Sampler::new(sampling).unwrap().penalize(&mut logits, &[2, 0, 2].map(TokenId));
        assert_eq!(logits, [-1.25, 0.0, -1.5]);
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
