//! Sets of tokens in the mask's own layout.

use super::TokenId;

#[derive(Clone, Debug)]
pub(crate) struct TokenBits(pub(crate) Box<[u32]>);

impl TokenBits {
    pub(crate) fn new(words: usize) -> Self {
        Self(vec![0; words].into())
    }

    /// Sets each word to what `combine` makes of it and the other's.
    #[inline]
    pub(crate) fn combine(&mut self, other: &Self, combine: impl Fn(u32, u32) -> u32) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, &other)| *word = combine(*word, other));
    }

    #[inline]
    pub(crate) fn insert(&mut self, token: TokenId) {
        token.set_in(&mut self.0, true);
    }

    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl TokenId {
    #[inline]
    pub(crate) fn set_in(self, words: &mut [u32], is_member: bool) {
        let (word, bit) = (&mut words[self.index() / 32], 1 << (self.0 % 32));
        *word = if is_member { *word | bit } else { *word & !bit };
    }
}
