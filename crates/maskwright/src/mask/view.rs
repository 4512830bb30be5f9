//! The trie that a walk is in: the vocabulary's, or that of a lexeme's context-dependent tokens.
//!
//! A walk starts in the vocabulary's trie. After it takes a string's lexeme mask, it continues in
//! that mask's much smaller trie, which holds what each context-dependent token has after the
//! string's end. The same code walks both.
//!
//! Invariants:
//! - A [`TriePos`] has a meaning only together with its view.
//! - Lexeme masks are keyed by nodes of the vocabulary's trie, so they are used only in that view.

use std::sync::Arc;

use super::lexeme::{LexemeMasks, PunctuationTrie, StringMask, TriePos};
use crate::lexeme::BlankKind;
use crate::util::counts::Counts;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode, Vocabulary};

/// With fewer tokens than this under a node, they are walked and no lexeme mask is looked up. A
/// heuristic, exercised by the mean step of the `corpus` benchmark.
const MIN_TOKENS_TO_SHARE: usize = 12;

/// A trie of tokens, or of their suffixes.
#[derive(Clone, Copy)]
pub(super) enum TrieView<'r> {
    Vocabulary,
    /// The suffixes of a string mask's context-dependent tokens. Only tokens that write a number of
    /// characters within the [`Counts`] before the string ends are in view. That is how `minLength`
    /// and `maxLength` apply to them.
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

    /// The tokens of those `entries` that are in view.
    #[inline]
    pub(super) fn tokens(self, entries: &[Entry]) -> impl Iterator<Item = TokenId> {
        let chars = if let Self::Dependent(_, chars) = self { chars } else { Counts::ANY };
        entries
            .iter()
            .filter(move |entry| chars.contains(entry.prefix_chars))
            .map(|entry| entry.token)
    }

    /// Whether to use lexeme masks for the tokens under `pos`.
    #[inline]
    pub(super) fn has_lexeme_masks(self, vocabulary: &Vocabulary, pos: TriePos) -> bool {
        matches!(self, Self::Vocabulary)
            && vocabulary.trie().under(pos.node).len() >= MIN_TOKENS_TO_SHARE
    }

    /// The punctuation trie for the tokens under `pos`, if `pos` is a place where a JSON string may
    /// just have closed.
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

    /// Whether any token is in view.
    pub(super) fn has_tokens(self, vocabulary: &Vocabulary) -> bool {
        self.tokens(self.trie(vocabulary).under(TrieNode::ROOT)).next().is_some()
    }
}

/// Where the walk resumes after a string that ends with a number of further characters within
/// `chars`: in its trie of context-dependent tokens, and at each of its `end_nodes`.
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
