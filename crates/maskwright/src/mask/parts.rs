//! A mask in the form that is cached: a union of shared token sets, plus and minus a few tokens.
//!
//! Inside a JSON string, say, the set is "every token that stays inside a string", and the added
//! tokens are those that close it and go on as the schema allows. `removed` overrules the rest.

use std::sync::Weak;

use crate::bitmask::words;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

#[derive(Clone, Copy)]
pub(crate) struct MaskParts<'p> {
    /// Dense sets first. They belong to the vocabulary's caches, which may evict them.
    pub(super) sets: &'p [Part<Weak<TokenSet>>],
    pub(super) added: &'p [TokenId],
    pub(super) removed: &'p [TokenId],
}

#[derive(Clone, Debug)]
pub(super) struct Part<P> {
    pub(super) set: P,
    /// Of a dense set, take only the tokens in which at most this many characters begin.
    pub(super) max_length: Option<u32>,
}

impl MaskParts<'_> {
    /// Overwrites `row`. Fails if a set has been evicted since the parts were found.
    pub(super) fn write(self, vocabulary: &Vocabulary, row: &mut [u32]) -> bool {
        let mut is_blank = true;
        for part in self.sets {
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
