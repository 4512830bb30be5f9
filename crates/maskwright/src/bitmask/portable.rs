//! Applies and combines masks in plain Rust, shaped so that the compiler vectorises it.

use std::hint::select_unpredictable;

use super::logit::Logit;

/// How many logits one word of a mask covers.
pub(super) const WORD_BITS: usize = u32::BITS as usize;

/// Applies one word to each block. Inlined so that it takes on its caller's target features.
#[inline(always)]
pub(super) fn apply<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) {
    for (&word, block) in words.iter().zip(blocks) {
        // Most words are full inside a string, and most are empty elsewhere.
        match word {
            u32::MAX => {}
            0 => *block = [L::FORBIDDEN; WORD_BITS],
            // Writing every lane makes this a vector blend rather than 32 branches.
            _ => {
                for (bit, logit) in block.iter_mut().enumerate() {
                    *logit = select_unpredictable(word & (1 << bit) != 0, *logit, L::FORBIDDEN);
                }
            }
        }
    }
}

/// Inlined so that it takes on its caller's target features.
#[inline(always)]
pub(super) fn combine(
    words: &mut [u32],
    first: &[u32],
    second: &[u32],
    operation: &impl Fn(u32, u32, u32) -> u32,
) {
    for (word, (&first, &second)) in words.iter_mut().zip(first.iter().zip(second)) {
        *word = operation(*word, first, second);
    }
}
