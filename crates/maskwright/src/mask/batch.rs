//! A batch of masks that are kept as their parts, and not written out as bits.
//!
//! Every row's lists lie side by side in the batch's own vectors. The row being written owns the
//! vectors' ends.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::output::MaskOutput;
use super::parts::{MaskParts, Part};
use super::shared_set::{SharedSet, SharedSetId, set_within};
use crate::bitmask::{Mask, words};
use crate::vocabulary::{TokenBits, TokenId, TokenSet, Vocabulary};

/// The masks of one step, a row for each sequence, in the form that is cheap to send to a GPU.
///
/// A mask of 200,000 tokens is 25 KB as bits. Here it is a [`FactoredMask`]: references to a few
/// sets that many masks share, and its differences from their union. The batch keeps those sets
/// alive, and stays valid when its matchers move on.
#[derive(Clone, Debug, Default)]
pub struct MaskBatch {
    /// `None` for a row that is unconstrained.
    rows: Vec<Option<Row>>,
    /// Indexes into `sets`.
    row_sets: Vec<usize>,
    tokens: Vec<TokenId>,
    sets: Vec<SharedSet>,
    /// Most rows use the same few sets. Counting a reference for each row would make the threads
    /// that fill a batch queue for those counters.
    index_by_id: HashMap<SharedSetId, usize>,
}

/// Where a row's lists lie.
#[derive(Clone, Copy, Debug)]
struct Row {
    /// The start and end in `row_sets`.
    sets: [usize; 2],
    /// In `tokens`: the start of those added, the start of those removed, and the end.
    tokens: [usize; 3],
}

/// One row of a [`MaskBatch`]. A token is allowed if it is in one of the [`sets`](Self::sets) or
/// is [`added`](Self::added), unless it is [`removed`](Self::removed).
#[derive(Clone, Copy, Debug)]
pub struct FactoredMask<'b> {
    batch: &'b MaskBatch,
    row: Row,
}

impl MaskBatch {
    /// A batch of no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Removes every row, and keeps the memory for the next step.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.row_sets.clear();
        self.tokens.clear();
        self.sets.clear();
        self.index_by_id.clear();
    }

    /// A row's mask, or `None` if it is unconstrained.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, index: usize) -> Option<FactoredMask<'_>> {
        self.rows[index].map(|row| FactoredMask { batch: self, row })
    }

    /// Appends a row whose logits are to be left as they are.
    pub fn push_unconstrained(&mut self) {
        self.rows.push(None);
    }

    /// Replaces a row by a copy of an ordinary mask. That shares nothing, so a device is sent it all.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn set_mask(&mut self, index: usize, mask: Mask<'_>) {
        assert!(index < self.len(), "no row {index} in a batch of {}", self.len());
        self.push_with(|row| row.write_own_set(TokenBits(mask.words().into())));
        self.rows.swap_remove(index);
    }

    /// Moves the rows of `other` to the end of this batch.
    pub fn append(&mut self, other: Self) {
        let (first_set, first_token) = (self.row_sets.len(), self.tokens.len());
        self.rows.extend(other.rows.iter().map(|row| {
            row.map(|Row { sets, tokens }| Row {
                sets: sets.map(|index| first_set + index),
                tokens: tokens.map(|index| first_token + index),
            })
        }));
        self.row_sets.extend(other.row_sets.iter().map(|index| self.sets.len() + index));
        self.tokens.extend(other.tokens);
        self.sets.extend(other.sets);
    }

    /// Appends the row that `write` makes of an empty mask.
    #[inline]
    pub(crate) fn push_with<T>(&mut self, write: impl FnOnce(&mut NewRow<'_>) -> T) -> T {
        let (first_set, added) = (self.row_sets.len(), self.tokens.len());
        let mut new_row = NewRow { batch: self, first_set, added, removed: added };
        let result = write(&mut new_row);
        let row = new_row.extent();
        self.rows.push(Some(row));
        result
    }

    /// Rearranges the rows from `start` on: each of `order` is an offset from there, or `None` for
    /// a mask that allows nothing.
    pub(crate) fn reorder_from(&mut self, start: usize, order: &[Option<usize>]) {
        let (rows, empty) = (self.rows.split_off(start), Row { sets: [0; 2], tokens: [0; 3] });
        self.rows.extend(order.iter().map(|offset| offset.map_or(Some(empty), |at| rows[at])));
    }
}

impl<'b> FactoredMask<'b> {
    /// The sets whose union the mask starts from.
    #[inline]
    pub fn sets(self) -> impl ExactSizeIterator<Item = &'b SharedSet> {
        let [start, end] = self.row.sets;
        self.batch.row_sets[start..end].iter().map(|&index| &self.batch.sets[index])
    }

    /// Tokens that are allowed besides, in no particular order.
    #[inline]
    pub fn added(self) -> &'b [TokenId] {
        &self.batch.tokens[self.row.tokens[0]..self.row.tokens[1]]
    }

    /// Tokens that are not allowed, whatever else holds them.
    #[inline]
    pub fn removed(self) -> &'b [TokenId] {
        &self.batch.tokens[self.row.tokens[1]..self.row.tokens[2]]
    }

    /// Whether a token is allowed.
    pub fn contains(self, token: TokenId) -> bool {
        !self.removed().contains(&token)
            && (self.added().contains(&token) || self.sets().any(|set| set.contains(token)))
    }

    /// Overwrites `row` with the mask, in the layout of a [`Mask`]. Tokens past its end are left out.
    pub fn fill(self, row: &mut [u32]) {
        words::clear(row);
        self.sets().for_each(|set| set.add_to(row));
        set_within(row, self.added(), true);
        set_within(row, self.removed(), false);
    }
}

/// The row being appended. Its lists run from these indexes to the ends of the batch's vectors.
pub(crate) struct NewRow<'b> {
    batch: &'b mut MaskBatch,
    first_set: usize,
    added: usize,
    removed: usize,
}

impl NewRow<'_> {
    fn extent(&self) -> Row {
        Row {
            sets: [self.first_set, self.batch.row_sets.len()],
            tokens: [self.added, self.removed, self.batch.tokens.len()],
        }
    }

    fn write_own_set(&mut self, bits: TokenBits) {
        self.write_empty();
        let MaskBatch { row_sets, sets, .. } = &mut *self.batch;
        row_sets.push(sets.len());
        sets.push(SharedSet { tokens: Arc::new(TokenSet::Dense(bits)), max_length: None });
    }

    /// The part's index in the batch's sets, or `None` if it has been evicted.
    #[inline]
    fn hold(&mut self, part: &Part<Weak<TokenSet>>, vocabulary: &Vocabulary) -> Option<usize> {
        let MaskBatch { sets, index_by_id, .. } = &mut *self.batch;
        let id = SharedSetId::new(part.set.as_ptr(), part.max_length);
        if let Some(&index) = index_by_id.get(&id) {
            return Some(index);
        }
        let max_length = part.max_length.map(|length| (length, vocabulary.clone()));
        sets.push(SharedSet { tokens: part.set.upgrade()?, max_length });
        index_by_id.insert(id, sets.len() - 1);
        Some(sets.len() - 1)
    }
}

impl MaskOutput for NewRow<'_> {
    #[inline]
    fn write_parts(&mut self, parts: MaskParts<'_>, vocabulary: &Vocabulary) -> bool {
        self.write_empty();
        for part in parts.sets {
            let Some(index) = self.hold(part, vocabulary) else { return false };
            self.batch.row_sets.push(index);
        }
        self.batch.tokens.extend_from_slice(parts.added);
        self.removed = self.batch.tokens.len();
        self.batch.tokens.extend_from_slice(parts.removed);
        true
    }

    fn write_bits<T>(&mut self, vocabulary: &Vocabulary, fill: impl FnOnce(&mut [u32]) -> T) -> T {
        let mut bits = TokenBits::new(vocabulary.mask_words());
        let result = fill(&mut bits.0);
        self.write_own_set(bits);
        result
    }

    #[inline]
    fn write_empty(&mut self) {
        self.batch.row_sets.truncate(self.first_set);
        self.batch.tokens.truncate(self.added);
        self.removed = self.added;
    }

    fn allows(&self, token: TokenId) -> bool {
        FactoredMask { batch: self.batch, row: self.extent() }.contains(token)
    }

    #[inline]
    fn set(&mut self, token: TokenId, is_allowed: bool) {
        let tokens = &mut self.batch.tokens;
        if is_allowed {
            tokens.extract_if(self.removed.., |&mut other| other == token).for_each(drop);
            tokens.insert(self.removed, token);
            self.removed += 1;
        } else {
            tokens.push(token);
        }
    }
}
