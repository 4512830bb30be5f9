//! One grammar's mask cache: the parts of each mask, by the fingerprint of the parser's state.
//!
//! The parts of all masks are stored in two shared vectors, so that adding a mask seldom allocates,
//! and a sequence's lookups stay within a few pages.
//!
//! Invariant: shared sets are held weakly. An entry whose set has been evicted is a miss, and is
//! replaced.

use std::sync::{PoisonError, RwLock, Weak};

use hashbrown::HashTable;

use super::output::MaskOutput;
use super::parts::{MaskParts, Part};
use crate::util::cache::Weigh;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

#[derive(Default)]
pub(super) struct MaskCache(RwLock<Table>);

#[derive(Default)]
struct Table {
    index: HashTable<Entry>,
    parts: Vec<Part<Weak<TokenSet>>>,
    tokens: Vec<TokenId>,
}

/// Where one mask's lists begin and end.
struct Entry {
    fingerprint: [u64; 2],
    parts: [u32; 2],
    /// Those added, and then those removed.
    tokens: [u32; 3],
}

/// Splits a fingerprint, since a `u128` would force 16-byte alignment on an entry. Either half
/// serves as its hash.
fn halves(fingerprint: u128) -> [u64; 2] {
    [fingerprint as u64, (fingerprint >> 64) as u64]
}

impl MaskCache {
    /// Writes the state's mask, if it is cached and none of its sets has been evicted.
    #[inline]
    pub(super) fn write(
        &self,
        state: u128,
        vocabulary: &Vocabulary,
        output: &mut (impl MaskOutput + ?Sized),
    ) -> bool {
        let (table, key) = (self.0.read().unwrap_or_else(PoisonError::into_inner), halves(state));
        table.index.find(key[0], |entry| entry.fingerprint == key).is_some_and(|entry| {
            let [first_part, last_part] = entry.parts.map(|index| index as usize);
            let [added, removed, end] = entry.tokens.map(|index| index as usize);
            let parts = MaskParts {
                sets: &table.parts[first_part..last_part],
                added: &table.tokens[added..removed],
                removed: &table.tokens[removed..end],
            };
            output.write_parts(parts, vocabulary)
        })
    }

    /// Stores a mask, and returns whether the cache's size has changed. Past `max_bytes`, the cache
    /// is emptied.
    pub(super) fn add(&self, state: u128, mask: MaskParts<'_>, max_bytes: usize) -> bool {
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let before = table.size_bytes();
        let Table { index, parts, tokens } = &mut *table;
        let parts = append(parts, mask.sets);
        let ([added, removed], [_, end]) =
            (append(tokens, mask.added), append(tokens, mask.removed));
        let key = halves(state);
        index
            .entry(key[0], |entry| entry.fingerprint == key, |entry| entry.fingerprint[0])
            .insert(Entry { fingerprint: key, parts, tokens: [added, removed, end] });
        if table.size_bytes() > max_bytes.min(u32::MAX as usize) {
            *table = Table::default();
        }
        table.size_bytes() != before
    }
}

/// Returns where the entries begin and end.
fn append<T: Clone>(list: &mut Vec<T>, entries: &[T]) -> [u32; 2] {
    list.extend_from_slice(entries);
    [list.len() - entries.len(), list.len()].map(|index| index as u32)
}

impl Table {
    fn size_bytes(&self) -> usize {
        self.index.allocation_size()
            + self.parts.capacity() * size_of::<Part<Weak<TokenSet>>>()
            + self.tokens.capacity() * size_of::<TokenId>()
    }
}

impl Weigh for MaskCache {
    fn size_bytes(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).size_bytes()
    }
}
