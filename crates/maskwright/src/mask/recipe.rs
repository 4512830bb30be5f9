//! A mask as shared sets plus a few tokens of its own.

use std::sync::Weak;

use crate::bitmask::words;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

#[derive(Clone, Copy)]
pub(super) struct Recipe<'r> {
    /// Dense sets first. They belong to the caches of reaches, which may evict them.
    pub(super) parts: &'r [Part<Weak<TokenSet>>],
    pub(super) added: &'r [TokenId],
    pub(super) removed: &'r [TokenId],
}

#[derive(Clone, Debug)]
pub(super) struct Part<P> {
    pub(super) set: P,
    /// Of a dense set, take only the tokens in which at most this many characters begin.
    pub(super) max_length: Option<u32>,
}

impl Recipe<'_> {
    /// Overwrites `row`. Fails if a set has been evicted since the recipe was made.
    pub(super) fn write(self, vocabulary: &Vocabulary, row: &mut [u32]) -> bool {
        let mut is_blank = true;
        for part in self.parts {
            let Some(set) = part.set.upgrade() else { return false };
            let short = part.max_length.map(|length| &vocabulary.letters().up_to_length(length).0);
            match (&*set, short, std::mem::take(&mut is_blank)) {
                (TokenSet::Dense(bits), None, true) => row.copy_from_slice(&bits.0),
                (TokenSet::Dense(bits), None, false) => {
                    words::combine(row, &bits.0, &bits.0, |word, bits, _| word | bits)
                }
                (TokenSet::Dense(bits), Some(short), true) => {
                    words::combine(row, &bits.0, short, |_, bits, short| bits & short)
                }
                (TokenSet::Dense(bits), Some(short), false) => {
                    words::combine(row, &bits.0, short, |word, bits, short| word | bits & short)
                }
                (TokenSet::Sparse(tokens), _, is_first) => {
                    if is_first {
                        words::clear(row);
                    }
                    tokens.iter().for_each(|token| token.set_in(row, true))
                }
            }
        }
        if is_blank {
            words::clear(row);
        }
        self.added.iter().for_each(|token| token.set_in(row, true));
        self.removed.iter().for_each(|token| token.set_in(row, false));
        true
    }
}
