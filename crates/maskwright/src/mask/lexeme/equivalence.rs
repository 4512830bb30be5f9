//! Finds the states of a lexeme that no token can tell from its start state.
//!
//! A raw string that may not hold `</parameter>` has a state for each prefix of that text. After
//! `<`, a token fares differently only if it begins with `/parameter>`, and most vocabularies have
//! no such token. The two states then allow the same tokens, and can share one cached result.
//! Proving that takes a few microseconds, where scanning the vocabulary takes about a hundred.

use crate::lexeme::{Decoded, Decoder, StringLexeme};
use crate::regular::StateId;
use crate::vocabulary::{Trie, TrieNode};

/// The comparison gives up after this many trie nodes. The root alone has up to 256 children, and
/// the states of a terminator need under 1,000 nodes with o200k. It affects first masks on the XML
/// tools in `compare`.
const MAX_NODES: usize = 2_000;

/// Whether each token past `node` is accepted from both states or from neither, and is equally
/// far from an ending after each of its bytes. A `false` may also mean that it gave up.
pub(super) fn are_equivalent(
    lexeme: &StringLexeme,
    states: [StateId; 2],
    trie: &Trie,
    node: TrieNode,
) -> bool {
    lexeme.shortest(states[0]) == lexeme.shortest(states[1])
        && Comparison { lexeme, trie, nodes_left: MAX_NODES }.agree(states, Decoder::Ready, node)
}

struct Comparison<'c> {
    lexeme: &'c StringLexeme,
    trie: &'c Trie,
    nodes_left: usize,
}

impl Comparison<'_> {
    /// Steps both states down the trie, and leaves a branch as soon as they become one state.
    fn agree(&mut self, states: [StateId; 2], decoder: Decoder, node: TrieNode) -> bool {
        let (lexeme, trie) = (self.lexeme, self.trie);
        let Some(nodes_left) = self.nodes_left.checked_sub(trie.child_count(node)) else {
            return false;
        };
        self.nodes_left = nodes_left;
        trie.all_children(node).all(|(byte, child)| {
            let (decoded, decoder) = match decoder.step(lexeme.encoding(), byte) {
                Some(decoded @ Decoded::Char(_)) => (decoded, Decoder::Ready),
                Some(decoded @ Decoded::Partial(rest)) if self.may_diverge(states, rest) => {
                    (decoded, rest)
                }
                _ => return true,
            };
            match states.map(|state| lexeme.step(state, decoded)) {
                [Some((left, near)), Some((right, far))] if left != right => {
                    near == far && self.agree([left, right], decoder, child)
                }
                [left, right] => left == right,
            }
        })
    }

    /// Whether a half-written character can turn out to lead the two states to different ones.
    fn may_diverge(&self, [left, right]: [StateId; 2], decoder: Decoder) -> bool {
        let mut runs = decoder.candidates().flat_map(|codes| self.lexeme.dfa().runs(codes));
        runs.any(|(_, class)| self.lexeme.next(left, class) != self.lexeme.next(right, class))
    }
}
