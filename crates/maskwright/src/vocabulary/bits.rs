//! Sets of tokens, as bitsets or as lists.
//!
//! Invariant: every bitset of one vocabulary has the length of its masks.

use std::sync::Arc;

use super::TokenId;
use crate::bitmask::{Mask, words};
use crate::util::cache::Weigh;

/// A bitset with the same layout as a [`Mask`].
#[derive(Clone, Debug)]
pub(crate) struct TokenBits(pub(crate) Box<[u32]>);

impl TokenBits {
    pub(crate) fn new(words: usize) -> Self {
        Self(vec![0; words].into())
    }

    /// Sets each word to `combine(word, other_word)`.
    #[inline]
    pub(crate) fn combine(&mut self, other: &Self, combine: impl Fn(u32, u32) -> u32) {
        self.combine_two(other, other, |word, other, _| combine(word, other));
    }

    /// Sets each word to `combine(word, first_word, second_word)`.
    #[inline]
    pub(crate) fn combine_two(
        &mut self,
        first: &Self,
        second: &Self,
        combine: impl Fn(u32, u32, u32) -> u32,
    ) {
        words::combine(&mut self.0, &first.0, &second.0, combine);
    }

    #[inline]
    pub(crate) fn insert(&mut self, token: TokenId) {
        token.set_in(&mut self.0, true);
    }

    pub(crate) fn as_mask(&self) -> Mask<'_> {
        Mask::new(&self.0)
    }
}

impl Weigh for TokenBits {
    fn size_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// A set of tokens, in whichever form is quicker to write into a mask. A list is not sorted.
#[derive(Debug)]
pub(crate) enum TokenSet {
    Dense(TokenBits),
    Sparse(Box<[TokenId]>),
}

impl TokenSet {
    /// The union of `bulk` and `tokens`, for masks that are `words` long.
    ///
    /// It is a list if there is no `bulk` and the list is at most a quarter of a bitset's size. The
    /// quarter is an estimate, exercised by the mean step of the `corpus` benchmark.
    pub(crate) fn new(bulk: Option<TokenBits>, tokens: Vec<TokenId>, words: usize) -> Arc<Self> {
        Arc::new(match bulk.or_else(|| (tokens.len() > words / 4).then(|| TokenBits::new(words))) {
            Some(mut bits) => {
                tokens.into_iter().for_each(|token| bits.insert(token));
                Self::Dense(bits)
            }
            None => Self::Sparse(tokens.into()),
        })
    }

    pub(crate) fn contains(&self, token: TokenId) -> bool {
        match self {
            Self::Dense(bits) => bits.as_mask().contains(token),
            Self::Sparse(tokens) => tokens.contains(&token),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = TokenId> {
        let (bits, listed) = match self {
            Self::Dense(bits) => (bits.as_mask(), &[][..]),
            Self::Sparse(tokens) => (Mask::new(&[]), &**tokens),
        };
        bits.iter().chain(listed.iter().copied())
    }
}

impl Weigh for TokenSet {
    fn size_bytes(&self) -> usize {
        match self {
            Self::Dense(bits) => bits.size_bytes(),
            Self::Sparse(tokens) => size_of_val(&**tokens),
        }
    }
}
