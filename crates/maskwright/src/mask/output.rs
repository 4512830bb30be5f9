//! Where a mask is written: a row of bits, or a row of a [`MaskBatch`](super::MaskBatch).

use super::parts::MaskParts;
use crate::bitmask::Mask;
use crate::vocabulary::{TokenId, Vocabulary};

/// One mask of a vocabulary. Each `write_` method replaces all that it held.
pub(crate) trait MaskOutput {
    /// Returns false, and leaves the mask unspecified, if one of the sets has been evicted.
    fn write_parts(&mut self, parts: MaskParts<'_>, vocabulary: &Vocabulary) -> bool;

    /// For a mask that has no shared parts. `fill` must overwrite every word.
    fn write_bits<T>(&mut self, vocabulary: &Vocabulary, fill: impl FnOnce(&mut [u32]) -> T) -> T;

    fn write_empty(&mut self);

    fn allows(&self, token: TokenId) -> bool;

    fn set(&mut self, token: TokenId, is_allowed: bool);
}

/// The row is exactly one mask long.
impl MaskOutput for [u32] {
    #[inline]
    fn write_parts(&mut self, parts: MaskParts<'_>, vocabulary: &Vocabulary) -> bool {
        parts.write(vocabulary, self)
    }

    #[inline]
    fn write_bits<T>(&mut self, _: &Vocabulary, fill: impl FnOnce(&mut [u32]) -> T) -> T {
        fill(self)
    }

    fn write_empty(&mut self) {
        self.fill(0);
    }

    #[inline]
    fn allows(&self, token: TokenId) -> bool {
        Mask::new(self).contains(token)
    }

    #[inline]
    fn set(&mut self, token: TokenId, is_allowed: bool) {
        token.set_in(self, is_allowed);
    }
}
