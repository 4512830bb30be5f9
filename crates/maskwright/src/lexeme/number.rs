//! A set of numbers as the bytes that spell them.

use super::alphabet::Alphabet;
use crate::number::{NUMBER_BYTES, NumberPrefix, NumberSet};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;
use crate::util::digest::Digester;

/// How many prefixes to try in search of an ending when the alphabet lacks some of a number's
/// bytes. Any part of a search that succeeded succeeds too, so giving up never strands a text.
const MAX_TRIES: u32 = 1_000;

#[derive(Debug)]
pub(crate) struct NumberLexeme {
    set: NumberSet,
    fingerprint: u128,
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

    /// Bytes that complete the number. Unless this is zero, some byte lowers it.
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

    /// Adds the same for two prefixes only if the same bytes may follow both.
    pub(crate) fn describe(&self, prefix: NumberPrefix, into: &mut Digester) {
        into.add(self.fingerprint);
        self.set.describe(prefix, into);
    }
}
