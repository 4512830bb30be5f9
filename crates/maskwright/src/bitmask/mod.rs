//! Token masks in the bit layout that vLLM, XGrammar and llguidance use, and applying one to
//! logits.
//!
//! Invariant: the `x86` and `portable` code give the same results, and neither changes the logit of
//! an allowed token.

mod logit;
mod portable;
pub(crate) mod words;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use std::iter;

pub use self::logit::Logit;
use self::portable::WORD_BITS;
use crate::token::TokenId;

/// The tokens that may come next: token `t` is allowed if bit `t & 31` of word `t >> 5` is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask<'a> {
    words: &'a [u32],
}

impl<'a> Mask<'a> {
    /// Views words, such as one row of a filled batch, as a mask.
    pub fn new(words: &'a [u32]) -> Self {
        Self { words }
    }

    /// The mask's words.
    pub fn words(self) -> &'a [u32] {
        self.words
    }

    /// Whether a token is allowed. Those past the mask's end are not.
    pub fn contains(self, token: TokenId) -> bool {
        let word = self.words.get(token.index() / WORD_BITS);
        word.is_some_and(|word| word >> (token.index() % WORD_BITS) & 1 == 1)
    }

    /// How many tokens are allowed.
    pub fn count(self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The allowed tokens, in order of id.
    pub fn iter(self) -> impl Iterator<Item = TokenId> + Clone + 'a {
        (0..).step_by(WORD_BITS).zip(self.words).flat_map(|(first, &word)| {
            let remainders = iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            remainders
                .take_while(|&rest| rest != 0)
                .map(move |rest| TokenId(first + rest.trailing_zeros()))
        })
    }

    /// Sets the logit of every token that is not allowed to -∞, those past the mask's end included.
    pub fn apply<L: Logit>(self, logits: &mut [L]) {
        let (blocks, _) = logits.as_chunks_mut::<WORD_BITS>();
        let whole = blocks.len().min(self.words.len());
        apply_blocks(self.words, blocks);
        for (token, logit) in logits.iter_mut().enumerate().skip(whole * WORD_BITS) {
            if !u32::try_from(token).is_ok_and(|token| self.contains(TokenId(token))) {
                *logit = L::FORBIDDEN;
            }
        }
    }
}

/// Applies one word to each block, with the widest vectors that this processor has.
fn apply_blocks<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) {
    #[cfg(target_arch = "x86_64")]
    if x86::try_avx512(words, blocks) || x86::try_avx2(words, blocks) {
        return;
    }
    portable::apply(words, blocks);
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Kernel<L> = fn(&[u32], &mut [[L; WORD_BITS]]) -> bool;

    /// Each returns whether this processor could run it.
    fn kernels<L: Logit>() -> Vec<Kernel<L>> {
        vec![
            |words, blocks| {
                portable::apply(words, blocks);
                true
            },
            #[cfg(target_arch = "x86_64")]
            x86::try_avx2,
            #[cfg(target_arch = "x86_64")]
            x86::try_avx512,
        ]
    }

    fn check<L: Logit + PartialEq + std::fmt::Debug>(words: &[u32], len: usize, of: fn(f32) -> L) {
        let mask = Mask::new(words);
        let logit = |token| token as f32 - 40.0;
        let masked = |token| match mask.contains(TokenId(token as u32)) {
            true => logit(token),
            false => f32::NEG_INFINITY,
        };
        let before: Vec<L> = (0..len).map(logit).map(of).collect();
        let expected: Vec<L> = (0..len).map(masked).map(of).collect();

        let mut logits = before.clone();
        mask.apply(&mut logits);
        assert_eq!(logits, expected);

        let covered = words.len().min(len / WORD_BITS) * WORD_BITS;
        for kernel in kernels() {
            let mut logits = before.clone();
            if kernel(words, logits.as_chunks_mut().0) {
                assert_eq!(logits[..covered], expected[..covered]);
                assert_eq!(logits[covered..], before[covered..]);
            }
        }
    }

    fn words() -> impl Strategy<Value = Vec<u32>> {
        vec(prop_oneof![Just(0), Just(u32::MAX), any::<u32>()], 0..8)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_kernel_forbids_exactly_the_unset_bits(words in words(), len in 0..300_usize) {
            check(&words, len, |logit| logit);
            check(&words, len, f16::from_f32);
            check(&words, len, bf16::from_f32);
        }

        #[test]
        fn vectors_combine_as_the_portable_loop_does(rows in vec(any::<[u32; 3]>(), 0..100)) {
            let [before, first, second] = [0, 1, 2].map(|i| Vec::from_iter(rows.iter().map(|row| row[i])));
            let operation = |word: u32, first: u32, second: u32| word ^ first & !second;
            let (mut fast, mut plain) = (before.clone(), before);
            super::words::combine(&mut fast, &first, &second, operation);
            portable::combine(&mut plain, &first, &second, &operation);
            prop_assert_eq!(&fast, &plain);

            let start = rows.len() / 3;
            super::words::clear(&mut fast[start..]);
            plain[start..].fill(0);
            prop_assert_eq!(fast, plain);
        }

        #[test]
        fn iter_and_count_agree_with_contains(words in words()) {
            let mask = Mask::new(&words);
            let allowed = Vec::from_iter((0..300).map(TokenId).filter(|&id| mask.contains(id)));
            assert_eq!(mask.count(), allowed.len());
            assert_eq!(Vec::from_iter(mask.iter()), allowed);
        }
    }

    #[test]
    fn bits_count_from_the_low_end_of_each_word() {
        assert_eq!(Vec::from_iter(Mask::new(&[0b101, 1 << 31]).iter()), [0, 2, 63].map(TokenId));
    }
}
