//! The name of a token.

/// A token's index in the model's logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId(pub u32);

impl TokenId {
    /// The id as an index into logits.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn set_in(self, words: &mut [u32], is_member: bool) {
        let (word, bit) = (&mut words[self.index() / 32], 1 << (self.0 % 32));
        *word = if is_member { *word | bit } else { *word & !bit };
    }
}
