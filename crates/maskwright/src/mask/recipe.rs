//! A mask as shared sets plus a few tokens of its own.

use std::sync::Weak;

use crate::util::cache::Weigh;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

#[derive(Debug)]
pub(super) struct Recipe {
    /// Dense sets first. They belong to the caches of reaches, which may evict them.
    pub(super) parts: Box<[Part<Weak<TokenSet>>]>,
    pub(super) added: Box<[TokenId]>,
    pub(super) removed: Box<[TokenId]>,
}

#[derive(Debug)]
pub(super) struct Part<P> {
    pub(super) set: P,
    /// Of a dense set, take only the tokens in which at most this many characters begin.
    pub(super) max_length: Option<u32>,
}

impl Recipe {
    /// Overwrites `row`. Fails if a set has been evicted since the recipe was made.
    pub(super) fn write(&self, vocabulary: &Vocabulary, row: &mut [u32]) -> bool {
        let mut is_blank = true;
        for part in &self.parts {
            let Some(set) = part.set.upgrade() else { return false };
            let short = part.max_length.map(|length| &vocabulary.letters().up_to_length(length).0);
            let is_first = std::mem::take(&mut is_blank);
            if is_first && !matches!((&*set, short), (TokenSet::Dense(_), None)) {
                row.fill(0);
            }
            match (&*set, short) {
                (TokenSet::Dense(bits), None) if is_first => row.copy_from_slice(&bits.0),
                (TokenSet::Dense(bits), None) => {
                    row.iter_mut().zip(&bits.0).for_each(|(word, bits)| *word |= bits)
                }
                (TokenSet::Dense(bits), Some(short)) => {
                    row.iter_mut()
                        .zip(bits.0.iter().zip(short))
                        .for_each(|(word, (bits, short))| *word |= bits & short);
                }
                (TokenSet::Sparse(tokens), _) => {
                    tokens.iter().for_each(|token| token.set_in(row, true))
                }
            }
        }
        if is_blank {
            row.fill(0);
        }
        self.added.iter().for_each(|token| token.set_in(row, true));
        self.removed.iter().for_each(|token| token.set_in(row, false));
        true
    }
}

impl Weigh for Recipe {
    fn size_bytes(&self) -> usize {
        size_of_val(&*self.parts) + size_of_val(&*self.added) + size_of_val(&*self.removed)
    }
}
