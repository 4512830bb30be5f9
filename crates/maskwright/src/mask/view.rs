//! The trie that a walk is in.

use std::sync::Arc;

use super::lexeme::{LexemeMasks, PunctuationTrie, StringMask, TriePos};
use crate::lexeme::BlankKind;
use crate::util::counts::Counts;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode, Vocabulary};

/// Fewer tokens than this are quicker to walk than to look up.
const MIN_TOKENS_TO_SHARE: usize = 12;

/// The trie being walked.
#[derive(Clone, Copy)]
pub(super) enum TrieView<'r> {
    Vocabulary,
    /// What follows a lexeme, in the tokens that write such a number of its characters.
    Dependent(&'r Arc<StringMask>, Counts),
}

impl<'r> TrieView<'r> {
    #[inline]
    pub(super) fn trie(self, vocabulary: &'r Vocabulary) -> &'r Trie {
        match self {
            Self::Vocabulary => vocabulary.trie(),
            Self::Dependent(mask, _) => &mask.dependent.trie,
        }
    }

    #[inline]
    pub(super) fn tokens(self, entries: &[Entry]) -> impl Iterator<Item = TokenId> {
        let chars = if let Self::Dependent(_, chars) = self { chars } else { Counts::ANY };
        entries
            .iter()
            .filter(move |entry| chars.contains(entry.prefix_chars))
            .map(|entry| entry.token)
    }

    /// Whether lexeme masks are worth using for the tokens that go on past `pos`.
    #[inline]
    pub(super) fn has_lexeme_masks(self, vocabulary: &Vocabulary, pos: TriePos) -> bool {
        matches!(self, Self::Vocabulary)
            && vocabulary.trie().under(pos.node).len() >= MIN_TOKENS_TO_SHARE
    }

    /// The punctuation trie that begins at `pos`, if there is one.
    #[inline]
    pub(super) fn punctuation(
        self,
        lexeme_masks: &'r LexemeMasks,
        pos: TriePos,
        kind: BlankKind,
    ) -> Option<&'r PunctuationTrie> {
        match (self, &lexeme_masks.gaps(kind).after_quote) {
            (Self::Dependent(mask, _), _) if pos == TriePos::ROOT => {
                Some(mask.dependent.punctuation(&lexeme_masks.vocabulary, kind))
            }
            (Self::Vocabulary, Some((node, punctuation))) if pos.node == *node => Some(punctuation),
            _ => None,
        }
    }

    /// Whether any token takes it.
    pub(super) fn has_tokens(self, vocabulary: &Vocabulary) -> bool {
        self.tokens(self.trie(vocabulary).under(TrieNode::ROOT)).next().is_some()
    }
}

/// Where the tokens go on that end a lexeme after a number of characters within `chars`.
pub(super) fn continuations<'r>(
    mask: &'r Arc<StringMask>,
    chars: Counts,
    vocabulary: &Vocabulary,
) -> impl Iterator<Item = (TrieView<'r>, TriePos)> + use<'r> {
    let dependent =
        Some(TrieView::Dependent(mask, chars)).filter(|dependent| dependent.has_tokens(vocabulary));
    let end_nodes = mask.end_nodes.iter().filter(move |(_, written)| chars.contains(*written));
    let end_nodes = end_nodes.map(|&(pos, _)| (TrieView::Vocabulary, pos));
    dependent.map(|dependent| (dependent, TriePos::ROOT)).into_iter().chain(end_nodes)
}
