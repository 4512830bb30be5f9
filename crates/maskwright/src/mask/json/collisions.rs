//! Corrects a string's lexeme mask for the *reserved* strings that it could collide with.
//!
//! Those are the declared keys and the keys already written, for an undeclared key, and the strings
//! of earlier items, under `uniqueItems`. They differ from step to step, so they are not in a
//! lexeme mask, which treats the string as different from all of them.
//!
//! That can be wrong only for a token that spells part of a reserved string. In `{"id": 1, "i`, the
//! token `d"` would repeat a key, while `x"` would not. Such tokens are few, and are marked
//! uncertain.

use super::JsonWalk;
use crate::json::machine::{Machine, Phase, State};
use crate::lexeme::{BoundedString, Decoder};
use crate::mask::lexeme::StringMask;
use crate::util::byte_set::ByteSet;
use crate::vocabulary::TrieNode;

impl JsonWalk<'_, '_> {
    /// Marks the tokens that would close the string as a reserved one. Returns whether the text so
    /// far is itself reserved.
    pub(super) fn mark_collisions(
        &mut self,
        state: &State,
        string: &BoundedString,
        mask: &StringMask,
    ) -> bool {
        if state.string_progress().0 != Decoder::Ready {
            // In the middle of a character the sorted endings do not apply, so mark every one.
            self.builder.uncertain.extend(mask.dependent.entries().iter().map(|entry| entry.token));
            return false;
        }
        let vocabulary = &self.lexeme_masks.vocabulary;
        let mut endings = mask.dependent.closing_texts(vocabulary, string.lexeme.alphabet());
        // Intersect two sorted lists, by skipping each ahead to the other's next entry.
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

    /// The bytes with which reserved strings continue the text so far, in their canonical spelling.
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

    /// Marks the tokens that stay inside the string and leave it a prefix of a reserved one. After
    /// such a token, every way to end the string may be taken, or too long for the budget.
    pub(super) fn mark_reserved_prefixes(&mut self, state: &State, node: TrieNode) {
        let (trie, mut bytes) = (self.lexeme_masks.vocabulary.trie(), self.reserved_bytes(state));
        if bytes.is_empty() {
            return;
        }
        self.builder.uncertain.extend(trie.at(node).iter().map(|entry| entry.token));
        // A character can be spelled in several ways: any may be escaped, and one that the
        // canonical spelling escapes may be written raw.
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

/// Takes the reserved strings that begin with the text so far, and returns the least remainder that
/// is not less than `from`. Remainders include the closing quote.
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
