//! What tokens write at the very start of a text.
//!
//! A SentencePiece encoder puts a space before the text, and its decoder takes that space off
//! again. So `▁yes` writes `yes` as the first token, and ` yes` anywhere else.
//!
//! Invariant: as the first token, a token writes a subsequence of its usual bytes.

use std::collections::BTreeMap;

use super::bits::TokenBits;
use super::error::VocabularyError;
use crate::token::TokenId;

/// The tokens that write something else when they come first. No token is in both groups.
#[derive(Debug)]
pub(crate) struct FirstTokens {
    /// Those that lose only their leading space, and have bytes left.
    pub(crate) stripped: TokenBits,
    /// The few others, with what they write, or `None` if they may not be the first token.
    pub(crate) irregular: BTreeMap<TokenId, Option<Vec<u8>>>,
}

impl FirstTokens {
    /// `tokens` holds each token's usual bytes, and `changes` its bytes as the first token. Returns
    /// `None` if the two never differ.
    pub(super) fn new(
        tokens: &[Option<Vec<u8>>],
        changes: BTreeMap<TokenId, Option<Vec<u8>>>,
    ) -> Result<Option<Self>, VocabularyError> {
        let mut stripped = TokenBits::new(tokens.len().div_ceil(32));
        let mut irregular = BTreeMap::new();
        for (token, first) in changes {
            let Some(Some(usual)) = tokens.get(token.index()) else { continue };
            match first.as_deref() {
                Some(first) if first == usual => {}
                Some(first) if !first.is_empty() && usual.strip_prefix(b" ") == Some(first) => {
                    stripped.insert(token)
                }
                // Bounds such as the longest token are computed from the usual bytes, and must
                // hold.
                Some(first) if !is_subsequence(first, usual) => {
                    return Err(VocabularyError::FirstTokenGainsBytes { token: token.0 });
                }
                _ => _ = irregular.insert(token, first),
            }
        }
        let has_changes = !irregular.is_empty() || stripped.as_mask().count() > 0;
        Ok(has_changes.then_some(Self { stripped, irregular }))
    }

    /// The bytes that a token writes when it comes first, given its `usual` ones.
    pub(super) fn bytes<'t>(&'t self, token: TokenId, usual: &'t [u8]) -> Option<&'t [u8]> {
        if self.stripped.as_mask().contains(token) {
            return Some(&usual[1..]);
        }
        self.irregular.get(&token).map_or(Some(usual), Option::as_deref)
    }

    /// A token that writes nothing when it comes first, such as a lone `▁`. Any text can follow it.
    pub(crate) fn blank(&self) -> Option<TokenId> {
        let is_blank = |first: &Option<Vec<u8>>| first.as_ref().is_some_and(Vec::is_empty);
        self.irregular.iter().find(|(_, first)| is_blank(first)).map(|(&token, _)| token)
    }
}

fn is_subsequence(part: &[u8], whole: &[u8]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|byte| whole.any(|other| other == byte))
}
