//! What tokens write at the very start of a text.
//!
//! A SentencePiece encoder puts a space before the text, and its decoder takes that space off
//! again. So `▁yes` writes `yes` as the first token, and ` yes` as any other.

use std::collections::BTreeMap;

use super::bits::TokenBits;
use super::error::VocabularyError;
use crate::token::TokenId;

/// The tokens that write something else when they come first. No token is in both groups.
#[derive(Debug)]
pub(crate) struct FirstTokens {
    /// Those that lose their leading space, and write all the rest, which is not empty.
    pub(crate) stripped: TokenBits,
    /// The few others, with what they write, or `None` if they may not come first as text.
    pub(crate) irregular: BTreeMap<TokenId, Option<Vec<u8>>>,
}

impl FirstTokens {
    /// `tokens` holds what each token usually writes. `None` if none of them changes.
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
                // Bounds on what one token can do are worked out from the usual bytes.
                Some(first) if !is_subsequence(first, usual) => {
                    return Err(VocabularyError::FirstTokenGainsBytes { token: token.0 });
                }
                _ => _ = irregular.insert(token, first),
            }
        }
        let has_changes = !irregular.is_empty() || stripped.as_mask().count() > 0;
        Ok(has_changes.then_some(Self { stripped, irregular }))
    }

    /// What a token that usually writes `usual` does when it comes first.
    pub(super) fn bytes<'t>(&'t self, token: TokenId, usual: &'t [u8]) -> Option<&'t [u8]> {
        if self.stripped.as_mask().contains(token) {
            return Some(&usual[1..]);
        }
        self.irregular.get(&token).map_or(Some(usual), Option::as_deref)
    }

    /// A token that writes nothing, such as a lone `▁`. Any text can follow it.
    pub(crate) fn blank(&self) -> Option<TokenId> {
        let is_blank = |first: &Option<Vec<u8>>| first.as_ref().is_some_and(Vec::is_empty);
        self.irregular.iter().find(|(_, first)| is_blank(first)).map(|(&token, _)| token)
    }
}

fn is_subsequence(part: &[u8], whole: &[u8]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|byte| whole.any(|other| other == byte))
}
