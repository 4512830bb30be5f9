//! Masks for many sequences at once.

use std::borrow::BorrowMut;

#[cfg(feature = "rayon")]
use rayon::prelude::*;

use super::Matcher;
use crate::error::MatchError;
use crate::mask::MaskBatch;

/// A mask takes about a microsecond, so fewer rows than this are not worth waking a thread for. A
/// heuristic, exercised by the `batch` group of `cargo bench`.
const MIN_ROWS_PER_TASK: usize = 32;

impl Matcher {
    /// [`fill_masks`] and [`MaskBatch::extend`] do a smaller batch than this on the calling thread,
    /// and start no other. Without the `rayon` feature they do every batch so.
    pub const MIN_PARALLEL_BATCH: usize = 2 * MIN_ROWS_PER_TASK;
}

/// Some matchers of a batch failed. Their rows allow only stop tokens; the other rows are right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("matcher {} of the batch failed: {}", failures[0].0, failures[0].1)]
pub struct BatchError {
    /// Never empty.
    failures: Vec<(usize, MatchError)>,
}

impl BatchError {
    /// The index of each matcher that failed, in order, with its error. There is at least one.
    pub fn failures(&self) -> &[(usize, MatchError)] {
        &self.failures
    }

    fn check(failures: Vec<(usize, MatchError)>) -> Result<(), Self> {
        if failures.is_empty() { Ok(()) } else { Err(Self { failures }) }
    }
}

/// The first matcher's error.
impl From<BatchError> for MatchError {
    fn from(mut error: BatchError) -> Self {
        error.failures.swap_remove(0).1
    }
}

/// Fills one row of `rows`, which are `row_words` long, for each matcher, on rayon's threads.
///
/// A matcher that fails does not hold up the others. If `rows` is too short, all fail and nothing
/// is written.
pub fn fill_masks<M: BorrowMut<Matcher> + Send>(
    matchers: &mut [M],
    rows: &mut [u32],
    row_words: usize,
) -> Result<(), BatchError> {
    let needed = matchers.len().saturating_mul(row_words.max(1));
    if rows.len() < needed || row_words == 0 {
        let given = rows.len().min(matchers.len().saturating_mul(row_words));
        let error = MatchError::BufferTooShort { given, needed };
        return BatchError::check(
            (0..matchers.len()).map(|index| (index, error.clone())).collect(),
        );
    }
    let fill = |(index, (matcher, row)): (usize, (&mut M, &mut [u32]))| {
        Some((index, matcher.borrow_mut().fill_mask(row).err()?))
    };
    #[cfg(feature = "rayon")]
    if matchers.len() >= Matcher::MIN_PARALLEL_BATCH {
        let work = matchers.par_iter_mut().zip(rows.par_chunks_mut(row_words)).enumerate();
        return BatchError::check(work.with_min_len(MIN_ROWS_PER_TASK).filter_map(fill).collect());
    }
    let work = matchers.iter_mut().zip(rows.chunks_mut(row_words)).enumerate();
    BatchError::check(work.filter_map(fill).collect())
}

impl MaskBatch {
    /// Appends the tokens that may come next. After an error the row allows only stop tokens.
    pub fn push(&mut self, matcher: &mut Matcher) -> Result<(), MatchError> {
        self.push_with(|row| matcher.write_mask(row))
    }

    /// Appends a row for each matcher, on rayon's threads, and an unconstrained one for each `None`.
    ///
    /// A matcher that fails does not hold up the others.
    pub fn extend<M: BorrowMut<Matcher> + Send>(
        &mut self,
        matchers: &mut [Option<M>],
    ) -> Result<(), BatchError> {
        #[cfg(feature = "rayon")]
        if matchers.len() >= Matcher::MIN_PARALLEL_BATCH {
            return self.extend_in_parallel(matchers);
        }
        BatchError::check(self.push_each(0, matchers))
    }

    #[cfg(feature = "rayon")]
    fn extend_in_parallel<M: BorrowMut<Matcher> + Send>(
        &mut self,
        matchers: &mut [Option<M>],
    ) -> Result<(), BatchError> {
        let tasks =
            matchers.par_chunks_mut(MIN_ROWS_PER_TASK).enumerate().map(|(task, matchers)| {
                let mut rows = Self::new();
                let failures = rows.push_each(task * MIN_ROWS_PER_TASK, matchers);
                (rows, failures)
            });
        let (pieces, failures): (Vec<_>, Vec<_>) = tasks.unzip();
        pieces.into_iter().for_each(|rows| self.append(rows));
        BatchError::check(failures.concat())
    }

    /// Returns the failures, with the matchers numbered from `first_index`.
    fn push_each<M: BorrowMut<Matcher>>(
        &mut self,
        first_index: usize,
        matchers: &mut [Option<M>],
    ) -> Vec<(usize, MatchError)> {
        let mut failures = Vec::new();
        for (index, matcher) in (first_index..).zip(matchers) {
            match matcher {
                Some(matcher) => {
                    failures
                        .extend(self.push(matcher.borrow_mut()).err().map(|error| (index, error)));
                }
                None => self.push_unconstrained(),
            }
        }
        failures
    }
}
