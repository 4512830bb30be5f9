//! Masks for many sequences at once.

use std::borrow::BorrowMut;

use rayon::prelude::*;

use super::Matcher;
use crate::error::MatchError;

/// A mask takes about a microsecond, so fewer than this are not worth waking a thread for.
const MIN_ROWS_PER_TASK: usize = 32;

impl Matcher {
    /// [`fill_masks`] does a smaller batch than this on the calling thread, and starts no other.
    pub const MIN_PARALLEL_BATCH: usize = 2 * MIN_ROWS_PER_TASK;
}

/// Fills one row of `rows`, which are `row_words` long, for each matcher, on rayon's threads.
///
/// A matcher that fails leaves its row empty and does not hold up the others. The error of the
/// first such matcher is returned.
pub fn fill_masks<M: BorrowMut<Matcher> + Send>(
    matchers: &mut [M],
    rows: &mut [u32],
    row_words: usize,
) -> Result<(), MatchError> {
    let needed = matchers.len().saturating_mul(row_words.max(1));
    if rows.len() < needed || row_words == 0 && needed > 0 {
        return Err(MatchError::BufferTooShort {
            given: rows.len().min(matchers.len() * row_words),
            needed,
        });
    }
    let fill = |(matcher, row): (&mut M, &mut [u32])| {
        matcher.borrow_mut().fill_mask(row).inspect_err(|_| row.fill(0))
    };
    if matchers.len() < Matcher::MIN_PARALLEL_BATCH {
        let work = matchers.iter_mut().zip(rows.chunks_mut(row_words.max(1)));
        return work.map(fill).fold(Ok(()), Result::and);
    }
    let work = matchers.par_iter_mut().zip(rows.par_chunks_mut(row_words.max(1)));
    work.with_min_len(MIN_ROWS_PER_TASK).map(fill).reduce(|| Ok(()), Result::and)
}
