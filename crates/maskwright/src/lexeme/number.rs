//! A set of numbers, restricted to the spellings that the vocabulary can write.
//!
//! If every byte of JSON's number syntax has a token, this only passes questions on to the
//! [`NumberSet`]. Otherwise it searches for an ending among the bytes that have one.

use super::alphabet::Alphabet;
use crate::number::{NUMBER_BYTES, NumberPrefix, NumberSet};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;
use crate::util::digest::Digester;

/// A safety limit on the prefixes tried in that search. It cannot cause a dead end: if the search
/// from a prefix succeeds, the search from the next prefix on its path takes fewer tries.
const MAX_TRIES: u32 = 1_000;

#[derive(Debug)]
pub(crate) struct NumberLexeme {
    set: NumberSet,
    fingerprint: u128,
    /// The bytes of a number that have a token.
    bytes: ByteSet,
}

impl NumberLexeme {
    pub(super) fn new(set: NumberSet, fingerprint: u128, alphabet: &Alphabet) -> Self {
        Self { set, fingerprint, bytes: NUMBER_BYTES & alphabet.bytes() }
    }

    pub(crate) fn set(&self) -> &NumberSet {
        &self.set
    }

    pub(crate) fn is_live(&self, prefix: NumberPrefix) -> bool {
        if self.bytes == NUMBER_BYTES {
            self.set.is_live(prefix)
        } else {
            self.bytes_to_go(prefix) != Cost::NEVER
        }
    }

    /// The length of a way to complete the number. Unless it is zero or `NEVER`, some byte lowers
    /// it.
    pub(crate) fn bytes_to_go(&self, prefix: NumberPrefix) -> Cost {
        let bytes = if self.bytes == NUMBER_BYTES {
            self.set.bytes_to_go(prefix)
        } else {
            self.find_ending(prefix, &mut { MAX_TRIES })
        };
        bytes.map_or(Cost::NEVER, Cost)
    }

    fn find_ending(&self, prefix: NumberPrefix, tries: &mut u32) -> Option<u32> {
        *tries = tries.checked_sub(1)?;
        if self.set.accepts(prefix) {
            return Some(0);
        }
        let mut longer = self
            .bytes
            .iter()
            .filter_map(|byte| prefix.push(byte))
            .filter(|&longer| self.set.is_live(longer));
        longer.find_map(|longer| self.find_ending(longer, tries)).map(|bytes| bytes + 1)
    }

    pub(crate) fn step(&self, prefix: NumberPrefix, byte: u8) -> Option<NumberPrefix> {
        prefix.push(byte).filter(|&longer| self.is_live(longer))
    }

    /// Adds to a fingerprint. Two prefixes add the same only if the same bytes may follow both.
    pub(crate) fn describe(&self, prefix: NumberPrefix, into: &mut Digester) {
        into.add(self.fingerprint);
        self.set.describe(prefix, into);
    }
}
