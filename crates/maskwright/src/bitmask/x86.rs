//! Applies and combines masks with x86-64's vector instructions. All of the crate's `unsafe` is here.
//!
//! Each `try_` function returns `false`, having done nothing, on a processor that cannot run it.

use std::arch::x86_64::{_mm512_loadu_si512, _mm512_mask_storeu_epi16, _mm512_mask_storeu_epi32};

use super::logit::Logit;
use super::portable::{self, WORD_BITS};

pub(super) fn try_avx512<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) -> bool {
    let available = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
    if available {
        // SAFETY: both features were just detected.
        unsafe { avx512(words, blocks) };
    }
    available
}

pub(super) fn try_avx2<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) -> bool {
    let available = is_x86_feature_detected!("avx2");
    if available {
        // SAFETY: the feature was just detected.
        unsafe { avx2(words, blocks) };
    }
    available
}

#[inline]
pub(super) fn try_combine(
    words: &mut [u32],
    first: &[u32],
    second: &[u32],
    operation: &impl Fn(u32, u32, u32) -> u32,
) -> bool {
    let available = is_x86_feature_detected!("avx2");
    if available {
        // SAFETY: the feature was just detected.
        unsafe { combine_avx2(words, first, second, operation) };
    }
    available
}

#[inline]
pub(super) fn try_fill(words: &mut [u32], word: u32) -> bool {
    let available = is_x86_feature_detected!("avx2");
    if available {
        // SAFETY: the feature was just detected.
        unsafe { fill_avx2(words, word) };
    }
    available
}

/// Uses each word, inverted, as the lane mask of a store of -∞, so the logits are never read.
#[target_feature(enable = "avx512f,avx512bw")]
fn avx512<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) {
    const { assert!(size_of::<L>() == 2 || size_of::<L>() == 4) };
    let forbidden = [L::FORBIDDEN; WORD_BITS];
    // SAFETY: the load is unaligned, and reads 64 bytes of an array of 64 or 128.
    let forbidden = unsafe { _mm512_loadu_si512(forbidden.as_ptr().cast()) };
    for (&word, block) in words.iter().zip(blocks) {
        let (refused, start) = (!word, block.as_mut_ptr());
        if refused == 0 {
            continue;
        }
        // SAFETY: the stores are unaligned, and write whole `L`s within the block: 32 lanes of
        // 2 bytes, or twice 16 lanes of 4.
        unsafe {
            if size_of::<L>() == 2 {
                _mm512_mask_storeu_epi16(start.cast(), refused, forbidden);
            } else {
                _mm512_mask_storeu_epi32(start.cast(), refused as u16, forbidden);
                _mm512_mask_storeu_epi32(start.add(16).cast(), (refused >> 16) as u16, forbidden);
            }
        }
    }
}

/// The portable loop, compiled for 256-bit vectors.
#[target_feature(enable = "avx2")]
fn avx2<L: Logit>(words: &[u32], blocks: &mut [[L; WORD_BITS]]) {
    portable::apply(words, blocks);
}

/// The portable loop, compiled for 256-bit vectors.
#[target_feature(enable = "avx2")]
fn combine_avx2(
    words: &mut [u32],
    first: &[u32],
    second: &[u32],
    operation: &impl Fn(u32, u32, u32) -> u32,
) {
    portable::combine(words, first, second, operation);
}

/// Aligns to a cache line first, because a store that straddles two lines costs twice as much.
#[target_feature(enable = "avx2")]
fn fill_avx2(words: &mut [u32], word: u32) {
    let (head, bulk) = words.split_at_mut(words.as_ptr().align_offset(64).min(words.len()));
    head.fill(word);
    bulk.fill(word);
}
