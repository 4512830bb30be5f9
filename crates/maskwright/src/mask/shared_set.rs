//! A set of tokens that many masks have in common, as code outside this crate sees it.

use std::fmt;
use std::sync::{Arc, Weak};

use crate::bitmask::words;
use crate::vocabulary::{TokenBits, TokenId, TokenSet, Vocabulary};

/// A set of tokens that masks are built from, such as all that stay inside a JSON string.
///
/// It never changes, so a device can keep a copy under its [`id`](Self::id).
#[derive(Clone)]
pub struct SharedSet {
    pub(super) tokens: Arc<TokenSet>,
    /// Leaves out the tokens in which more than so many characters begin.
    pub(super) max_length: Option<(u32, Vocabulary)>,
}

/// Names a [`SharedSet`] for as long as the set, or a [`SharedSetLease`] on it, exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedSetId {
    address: usize,
    max_length: Option<u32>,
}

/// Keeps a [`SharedSetId`] from passing to another set, without keeping the tokens in memory.
#[derive(Debug)]
pub struct SharedSetLease {
    _allocation: Weak<TokenSet>,
}

impl SharedSetId {
    #[inline]
    pub(super) fn new(tokens: *const TokenSet, max_length: Option<u32>) -> Self {
        Self { address: tokens.addr(), max_length }
    }
}

impl SharedSet {
    /// The set's name. Whoever remembers it must hold a [`lease`](Self::lease).
    #[inline]
    pub fn id(&self) -> SharedSetId {
        let max_length = self.max_length.as_ref().map(|&(length, _)| length);
        SharedSetId::new(Arc::as_ptr(&self.tokens), max_length)
    }

    /// Reserves the set's id until the lease is dropped.
    pub fn lease(&self) -> SharedSetLease {
        SharedSetLease { _allocation: Arc::downgrade(&self.tokens) }
    }

    /// Whether nothing else holds the set, so that no later batch will use it.
    pub fn is_single_use(&self) -> bool {
        Arc::strong_count(&self.tokens) == 1
    }

    /// Adds the set's tokens to `row`, which is in the layout of a [`Mask`](crate::Mask). Those
    /// past its end are left out.
    pub fn add_to(&self, row: &mut [u32]) {
        match &*self.tokens {
            TokenSet::Dense(bits) => {
                let short = self.short_tokens().unwrap_or(bits);
                let end = row.len().min(bits.0.len());
                words::combine(
                    &mut row[..end],
                    &bits.0[..end],
                    &short.0[..end],
                    |word, bits, short| word | bits & short,
                );
            }
            TokenSet::Sparse(tokens) => set_within(row, tokens, true),
        }
    }

    pub(super) fn contains(&self, token: TokenId) -> bool {
        self.tokens.contains(token)
            && self.short_tokens().is_none_or(|short| short.as_mask().contains(token))
    }

    fn short_tokens(&self) -> Option<&TokenBits> {
        let (length, vocabulary) = self.max_length.as_ref()?;
        Some(vocabulary.letters().up_to_length(*length))
    }
}

impl fmt::Debug for SharedSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedSet").field(&self.id()).finish()
    }
}

/// Sets or clears the bits of those `tokens` that `row` has room for.
pub(super) fn set_within(row: &mut [u32], tokens: &[TokenId], is_member: bool) {
    let width = row.len() * u32::BITS as usize;
    for token in tokens.iter().filter(|token| token.index() < width) {
        token.set_in(row, is_member);
    }
}
