//! Corrects a string's shared lexeme mask for the strings that it must not equal.
//!
//! A lexeme mask takes the string to be unlike any other. That can be wrong only for a token that
//! keeps to the text of a *reserved string*: a listed or written key, or a string in an earlier item.

use super::JsonWalk;
use crate::json::machine::{Machine, Phase, State};
use crate::lexeme::{BoundedString, Decoder};
use crate::mask::lexeme::StringMask;
use crate::util::byte_set::ByteSet;
use crate::vocabulary::TrieNode;

impl JsonWalk<'_, '_> {
    /// Suspects the tokens that would close the string as a reserved string. Returns whether the text so far
    /// is one.
    pub(super) fn mark_colliding_endings(
        &mut self,
        state: &State,
        string: &BoundedString,
        mask: &StringMask,
    ) -> bool {
        if state.string_progress().0 != Decoder::Ready {
            self.builder.uncertain.extend(mask.dependent.entries().iter().map(|entry| entry.token));
            return false;
        }
        let vocabulary = &self.lexeme_masks.vocabulary;
        let mut endings = mask.dependent.endings(vocabulary, string.lexeme.alphabet());
        // Both lists are sorted, so each can skip the other ahead.
        while let Some((ending, token)) = endings.first()
            && let Some(reserved) =
                reserved_rest_from(self.machine, state, ending, &mut self.scratch.text)
        {
            self.builder.uncertain.extend((*reserved == **ending).then_some(token));
            endings =
                &endings[endings.partition_point(|(ending, _)| **ending < *reserved).max(1)..];
        }
        reserved_rest_from(self.machine, state, b"\"", &mut self.scratch.text) == Some(b"\"")
    }

    /// The bytes that the reserved strings go on with, in their fixed spelling, after the text so far.
    pub(super) fn reserved_bytes(&mut self, state: &State) -> ByteSet {
        let (mut bytes, mut from) = (ByteSet::EMPTY, Some(0));
        while let Some(byte) = from
            && let Some(&[next, ..]) =
                reserved_rest_from(self.machine, state, &[byte], &mut self.scratch.text)
        {
            bytes.insert(next);
            from = next.checked_add(1);
        }
        bytes
    }

    /// Suspects the tokens that stay inside the string and keep to a reserved string: every way to end
    /// the string after one of them may be taken, or the way round too long for a budget.
    pub(super) fn mark_reserved_prefixes(&mut self, state: &State, node: TrieNode) {
        let (trie, mut bytes) = (self.lexeme_masks.vocabulary.trie(), self.reserved_bytes(state));
        if bytes.is_empty() {
            return;
        }
        self.builder.uncertain.extend(trie.at(node).iter().map(|entry| entry.token));
        // Any character can be escaped, and one that a reserved string escapes may be written raw.
        if bytes.contains(b'\\') || state.string_progress().0 != Decoder::Ready {
            bytes = ByteSet::ALL;
        }
        bytes.insert(b'\\');
        let mark = self.machine.mark();
        for (byte, child) in trie.children(node, bytes) {
            let mut next = *state;
            if self.machine.step(&mut next, byte) && next.phase == Phase::String {
                self.mark_reserved_prefixes(&next, child);
            }
            self.machine.rewind(mark);
        }
    }
}

/// Of the reserved strings that begin with the text so far, what is left of the first one whose rest does
/// not sort before `from`.
fn reserved_rest_from<'r>(
    machine: &'r Machine<'_>,
    state: &State,
    from: &[u8],
    buffer: &mut Vec<u8>,
) -> Option<&'r [u8]> {
    let text = machine.compared_text(state)?;
    buffer.clear();
    buffer.extend([text, from].into_iter().flatten());
    machine.first_reserved_from(state, buffer)?.strip_prefix(text)
}
