//! The tokens that are only whitespace, by length.

use std::sync::Arc;

use crate::lexeme::BlankKind;
use crate::vocabulary::{TokenSet, TrieNode, Vocabulary};

/// For zero and each length that occurs, in order: the whitespace tokens of at most that length.
pub(in crate::mask) struct Blanks(Vec<(u32, Arc<TokenSet>)>);

impl Blanks {
    pub(super) fn new(vocabulary: &Vocabulary, kind: BlankKind) -> Self {
        let trie = vocabulary.trie();
        let (mut nodes, mut tokens, mut sets) = (vec![TrieNode::ROOT], Vec::new(), Vec::new());
        for length in 0..=vocabulary.longest() {
            let before = tokens.len();
            tokens.extend(nodes.iter().flat_map(|&node| trie.at(node)).map(|entry| entry.token));
            if length == 0 || tokens.len() > before {
                sets.push((length, TokenSet::new(None, tokens.clone(), vocabulary.mask_words())));
            }
            let children = nodes.iter().flat_map(|&node| trie.children(node, kind.bytes()));
            nodes = children.map(|(_, child)| child).collect();
        }
        Self(sets)
    }

    /// The whitespace tokens of at most `room` bytes.
    #[inline]
    pub(in crate::mask) fn up_to(&self, room: u32) -> &Arc<TokenSet> {
        &self.0[self.0.partition_point(|(length, _)| *length <= room) - 1].1
    }
}
