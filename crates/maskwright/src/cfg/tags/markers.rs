//! Finds the model's own tokens in fixed text.

use crate::util::byte_set::ByteSet;
use crate::vocabulary::{TokenId, Vocabulary};

/// The named tokens that fixed text is split at.
pub(crate) struct Markers<'v> {
    /// Sorted by name.
    tokens: Vec<(&'v str, TokenId)>,
    first_bytes: ByteSet,
}

#[derive(Clone, Copy)]
pub(crate) struct Piece<'t> {
    pub(crate) text: &'t str,
    /// The token that the text names, if it is a marker.
    pub(crate) token: Option<TokenId>,
}

impl<'v> Markers<'v> {
    pub(crate) fn new(vocabulary: &'v Vocabulary) -> Self {
        // Tokenizers also add runs of whitespace, punctuation or letters, which are mere text.
        let is_marker = |&(name, token): &(&str, TokenId)| match vocabulary.token_bytes(token) {
            None => !name.trim().is_empty(),
            Some(bytes) => {
                bytes == name.as_bytes()
                    && name.contains(char::is_alphanumeric)
                    && name.contains(|c: char| !c.is_alphanumeric() && !c.is_whitespace())
            }
        };
        let tokens: Vec<_> = vocabulary.special_tokens().filter(is_marker).collect();
        let first_bytes = tokens.iter().map(|(name, _)| name.as_bytes()[0]).collect();
        Self { tokens, first_bytes }
    }

    /// Takes the leftmost marker first and the longest there, as tokenizers do.
    pub(crate) fn split<'t>(&self, mut text: &'t str) -> impl Iterator<Item = Piece<'t>> {
        std::iter::from_fn(move || {
            let found = (0..text.len())
                .filter(|&at| self.first_bytes.contains(text.as_bytes()[at]))
                .find_map(|at| Some((at, self.longest_prefix(&text.as_bytes()[at..])?)));
            let (length, token) = match found {
                Some((0, (name, token))) => (name.len(), Some(token)),
                Some((at, _)) => (at, None),
                None => (text.len(), None),
            };
            let (piece, rest) = text.split_at(length);
            text = rest;
            (length > 0).then_some(Piece { text: piece, token })
        })
    }

    /// [`Self::split`] as a plain function, for layers that may not import this one.
    pub(super) fn splitter(&self) -> impl Fn(&str) -> Vec<(&str, Option<TokenId>)> {
        |text| self.split(text).map(|piece| (piece.text, piece.token)).collect()
    }

    /// The longest marker that `text` begins with. The last name that sorts before the text is either
    /// that marker, or shares a prefix with the text that any matching name must lie within.
    fn longest_prefix(&self, mut text: &[u8]) -> Option<(&'v str, TokenId)> {
        loop {
            let after = self.tokens.partition_point(|(name, _)| name.as_bytes() <= text);
            let nearest = *self.tokens[..after].last()?;
            let shared = nearest.0.bytes().zip(text).take_while(|(a, b)| a == *b).count();
            if shared == nearest.0.len() {
                return Some(nearest);
            }
            text = &text[..shared];
        }
    }
}
