//! One grammar's recipes, by the fingerprints of its states.
//!
//! They are packed side by side, so that adding one seldom allocates, and so that a sequence's
//! lookups stay within a few pages.

use std::sync::{PoisonError, RwLock, Weak};

use hashbrown::HashTable;

use super::recipe::{Part, Recipe};
use crate::util::cache::Weigh;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

#[derive(Default)]
pub(super) struct Book(RwLock<Pages>);

#[derive(Default)]
struct Pages {
    index: HashTable<Listing>,
    parts: Vec<Part<Weak<TokenSet>>>,
    tokens: Vec<TokenId>,
}

/// Where a recipe's lists begin and end.
struct Listing {
    fingerprint: [u64; 2],
    parts: [u32; 2],
    /// Those added, and then those removed.
    tokens: [u32; 3],
}

/// Either half is as good as a hash, and a `u128` would double a listing's padding.
fn halves(fingerprint: u128) -> [u64; 2] {
    [fingerprint as u64, (fingerprint >> 64) as u64]
}

impl Book {
    /// Overwrites `row` by the state's recipe, if there is one that still works.
    #[inline]
    pub(super) fn write(&self, state: u128, vocabulary: &Vocabulary, row: &mut [u32]) -> bool {
        let (pages, key) = (self.0.read().unwrap_or_else(PoisonError::into_inner), halves(state));
        pages.index.find(key[0], |listing| listing.fingerprint == key).is_some_and(|listing| {
            let [first_part, last_part] = listing.parts.map(|index| index as usize);
            let [added, removed, end] = listing.tokens.map(|index| index as usize);
            let recipe = Recipe {
                parts: &pages.parts[first_part..last_part],
                added: &pages.tokens[added..removed],
                removed: &pages.tokens[removed..end],
            };
            recipe.write(vocabulary, row)
        })
    }

    /// Returns whether the book's size has changed. Past `max_bytes` it forgets all that it knew.
    pub(super) fn add(&self, state: u128, recipe: Recipe<'_>, max_bytes: usize) -> bool {
        let mut pages = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let before = pages.size_bytes();
        let Pages { index, parts, tokens } = &mut *pages;
        let parts = append(parts, recipe.parts);
        let ([added, removed], [_, end]) =
            (append(tokens, recipe.added), append(tokens, recipe.removed));
        let key = halves(state);
        index
            .entry(key[0], |listing| listing.fingerprint == key, |listing| listing.fingerprint[0])
            .insert(Listing { fingerprint: key, parts, tokens: [added, removed, end] });
        if pages.size_bytes() > max_bytes.min(u32::MAX as usize) {
            *pages = Pages::default();
        }
        pages.size_bytes() != before
    }
}

/// Returns where the entries begin and end.
fn append<T: Clone>(list: &mut Vec<T>, entries: &[T]) -> [u32; 2] {
    list.extend_from_slice(entries);
    [list.len() - entries.len(), list.len()].map(|index| index as u32)
}

impl Pages {
    fn size_bytes(&self) -> usize {
        self.index.allocation_size()
            + self.parts.capacity() * size_of::<Part<Weak<TokenSet>>>()
            + self.tokens.capacity() * size_of::<TokenId>()
    }
}

impl Weigh for Book {
    fn size_bytes(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).size_bytes()
    }
}
