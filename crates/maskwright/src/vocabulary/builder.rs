//! Collects a tokenizer's tokens and checks them.
//!
//! A reader for a file format starts from an empty builder. It calls `insert` with the decoded
//! bytes of each ordinary token, and `insert_added` for each named one. `finish` then establishes
//! the vocabulary's invariants, whichever format the tokens came from.

use std::collections::{BTreeMap, BTreeSet};

use super::encoder::Encoder;
use super::error::VocabularyError;
use crate::token::TokenId;

/// A safety limit. The largest vocabularies in use have about 262,000 tokens.
pub(super) const MAX_TOKENS: usize = 1 << 21;
/// A safety limit, which also bounds the recursion of trie walks. The longest tokens in use are
/// runs of a few hundred spaces or dashes.
const MAX_TOKEN_BYTES: usize = 1024;

/// The tokens of a tokenizer, to be adjusted before building a vocabulary.
#[derive(Clone, Debug, Default)]
pub struct VocabularyBuilder {
    /// By id.
    tokens: Vec<Option<Vec<u8>>>,
    /// Added and special tokens.
    names: BTreeMap<String, TokenId>,
    /// The tokens that never match as text.
    special: BTreeSet<TokenId>,
    stop_tokens: BTreeSet<TokenId>,
    logits_width: Option<usize>,
    /// What tokens write when they come first, where that differs.
    pub(super) first_bytes: BTreeMap<TokenId, Option<Vec<u8>>>,
    pub(super) encoder: Option<Encoder>,
}

/// A builder's contents once they have been checked.
#[derive(Debug)]
pub(super) struct TokenTable {
    /// One per logit; `None` for gaps, padding, and empty, special and stop tokens.
    pub tokens: Vec<Option<Vec<u8>>>,
    /// Every named token that has a logit, whether or not it also matches as text.
    pub special_tokens: BTreeMap<String, TokenId>,
    /// Not empty, sorted, and within the logits.
    pub stop_tokens: Vec<TokenId>,
}

impl VocabularyBuilder {
    /// Starts from each token's bytes in order of id, with `None` for a token that has no text.
    pub fn from_tokens(tokens: impl IntoIterator<Item = Option<impl Into<Vec<u8>>>>) -> Self {
        let tokens = tokens.into_iter().map(|token| token.map(Into::into)).collect();
        Self { tokens, ..Self::default() }
    }

    /// Names a token and keeps it from matching as text, whatever the tokenizer says of it.
    /// One id may have several names.
    pub fn special_token(mut self, name: impl Into<String>, token: TokenId) -> Self {
        self.names.insert(name.into(), token);
        self.special.insert(token);
        self
    }

    /// Lets a token that the tokenizer flags as special match as the text it is spelled with.
    pub fn text_token(mut self, token: TokenId) -> Self {
        self.special.remove(&token);
        self
    }

    /// Adds tokens that end the output. At least one is needed, and none ever matches as text.
    pub fn stop_tokens(mut self, tokens: impl IntoIterator<Item = TokenId>) -> Self {
        self.stop_tokens.extend(tokens);
        self
    }

    /// Sets how many logits the model has. The default is one more than the highest id given.
    ///
    /// Ids that a wider model has beyond the tokenizer's are never allowed. Tokens that a narrower
    /// model has no logit for are left out, since it cannot write them.
    pub fn logits_width(self, width: usize) -> Self {
        Self { logits_width: Some(width), ..self }
    }

    /// Lists the tokens that write less when they come first, in place of the tokenizer's own
    /// list: each with the bytes that are left, or with `None` if it may not come first.
    ///
    /// A SentencePiece decoder strips the first token's leading space, and by default masks allow
    /// for that. Give an empty list if you decode a reply together with its prompt, or by joining
    /// [`Vocabulary::token_bytes`](crate::Vocabulary::token_bytes), since the space then stays.
    pub fn first_token_bytes(
        self,
        tokens: impl IntoIterator<Item = (TokenId, Option<Vec<u8>>)>,
    ) -> Self {
        Self { first_bytes: tokens.into_iter().collect(), ..self }
    }

    /// Supplies the model's own tokenizer, which [`Matcher::forced_tokens`](crate::Matcher::forced_tokens)
    /// needs. It should add no special tokens.
    pub fn encoder(self, encode: impl Fn(&str) -> Vec<TokenId> + Send + Sync + 'static) -> Self {
        Self { encoder: Some(Encoder(std::sync::Arc::new(encode))), ..self }
    }

    /// Finds an added or special token by its name, or else the first token with these bytes.
    pub fn token_id(&self, name: &str) -> Option<TokenId> {
        self.names.get(name).copied().or_else(|| {
            let spells_name = |token: &Option<Vec<u8>>| token.as_deref() == Some(name.as_bytes());
            self.tokens.iter().position(spells_name).map(|index| TokenId(index as u32))
        })
    }

    /// The first id after those of the tokenizer: a place for a token that its file does not list.
    pub fn next_id(&self) -> TokenId {
        TokenId(self.tokens.len() as u32)
    }

    /// Sets the bytes of a token. It is an error if the id already has some.
    pub(super) fn insert(&mut self, token: TokenId, bytes: Vec<u8>) -> Result<(), VocabularyError> {
        match self.slot(token)?.replace(bytes) {
            Some(_) => Err(VocabularyError::DuplicateId { token: token.0 }),
            None => Ok(()),
        }
    }

    /// Stores a named token in place of whatever had its id.
    pub(super) fn insert_added(
        &mut self,
        token: TokenId,
        name: String,
        bytes: Vec<u8>,
        special: bool,
    ) -> Result<(), VocabularyError> {
        *self.slot(token)? = Some(bytes);
        self.names.insert(name, token);
        self.special.extend(special.then_some(token));
        Ok(())
    }

    /// Records that each token stored so far loses its leading space at the start of the output.
    pub(super) fn strip_first_space(&mut self) {
        let stripped = (0..).map(TokenId).zip(&self.tokens).filter_map(|(token, bytes)| {
            Some((token, Some(bytes.as_ref()?.strip_prefix(b" ")?.to_vec())))
        });
        self.first_bytes = stripped.collect();
    }

    fn slot(&mut self, token: TokenId) -> Result<&mut Option<Vec<u8>>, VocabularyError> {
        check_id(token.index())?;
        if self.tokens.len() <= token.index() {
            self.tokens.resize(token.index() + 1, None);
        }
        Ok(&mut self.tokens[token.index()])
    }

    pub(super) fn finish(self) -> Result<TokenTable, VocabularyError> {
        let Self { mut tokens, mut names, special, stop_tokens, logits_width, .. } = self;
        let last_stop = *stop_tokens.last().ok_or(VocabularyError::NoStopToken)?;
        let highest = names.values().copied().fold(last_stop, TokenId::max);
        let width = logits_width.unwrap_or(tokens.len().max(highest.index().saturating_add(1)));
        if last_stop.index() >= width {
            return Err(VocabularyError::StopTokenOutOfRange { token: last_stop.0, width });
        }
        check_id(width - 1)?;

        tokens.resize(width, None);
        names.retain(|_, token| token.index() < width);
        for token in special.union(&stop_tokens).filter(|token| token.index() < width) {
            tokens[token.index()] = None;
        }
        for (token, bytes) in (0..).zip(&mut tokens) {
            let length = bytes.as_ref().map_or(0, Vec::len);
            if length == 0 {
                *bytes = None;
            } else if length > MAX_TOKEN_BYTES {
                return Err(VocabularyError::TokenTooLong {
                    token,
                    length,
                    limit: MAX_TOKEN_BYTES,
                });
            }
        }
        if tokens.iter().all(Option::is_none) {
            return Err(VocabularyError::NoText);
        }
        Ok(TokenTable { tokens, special_tokens: names, stop_tokens: Vec::from_iter(stop_tokens) })
    }
}

fn check_id(token: usize) -> Result<(), VocabularyError> {
    if token >= MAX_TOKENS {
        return Err(VocabularyError::IdTooLarge { token, limit: MAX_TOKENS });
    }
    Ok(())
}

#[cfg(test)]
impl VocabularyBuilder {
    /// Each id's text with non-ASCII bytes escaped, or "" for none, once a stop token is appended.
    pub(super) fn texts(self) -> Vec<String> {
        let stop = self.next_id();
        let table = self.stop_tokens([stop]).finish().unwrap();
        let texts = table.tokens.into_iter().take(stop.index());
        texts.map(|bytes| bytes.unwrap_or_default().escape_ascii().to_string()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn abc() -> VocabularyBuilder {
        VocabularyBuilder::from_tokens(["a", "b", "c"].map(Some))
    }

    #[test]
    fn gaps_and_empty_special_and_stop_tokens_have_no_text() {
        let tokens = [Some("a"), None, Some(""), Some("<s>"), Some("</s>"), Some("a")];
        let builder = VocabularyBuilder::from_tokens(tokens).special_token("<s>", TokenId(3));
        let stop = builder.token_id("</s>");
        assert_eq!(builder.stop_tokens(stop).texts(), ["a", "", "", "", "", "a"]);
    }

    #[test]
    fn the_default_width_covers_every_id_given() {
        let builder = abc().special_token("x", TokenId(9)).stop_tokens([7, 5, 7].map(TokenId));
        let table = builder.finish().unwrap();
        assert_eq!(table.tokens.len(), 10);
        assert_eq!(table.stop_tokens, [TokenId(5), TokenId(7)]);
    }

    #[test]
    fn wider_logits_are_padded_and_narrower_ones_drop_tokens() {
        let builder = abc().special_token("<image>", TokenId(3)).stop_tokens([TokenId(0)]);
        let wide = builder.clone().logits_width(64).finish().unwrap();
        assert_eq!((wide.tokens.len(), wide.special_tokens.len()), (64, 1));
        let narrow = builder.logits_width(2).finish().unwrap();
        assert_eq!(narrow.tokens, [None, Some(b"b".to_vec())]);
        assert!(narrow.special_tokens.is_empty());
    }

    #[test]
    fn unusable_vocabularies_are_refused() {
        use VocabularyError::*;
        let error = |builder: VocabularyBuilder| builder.finish().unwrap_err();
        let stopped = || abc().stop_tokens([TokenId(2)]);
        assert_eq!(error(abc()), NoStopToken);
        assert_eq!(error(stopped().logits_width(2)), StopTokenOutOfRange { token: 2, width: 2 });
        assert_eq!(error(stopped().logits_width(0)), StopTokenOutOfRange { token: 2, width: 0 });
        assert_eq!(error(abc().stop_tokens([0, 1, 2].map(TokenId))), NoText);
        assert!(matches!(error(stopped().logits_width(usize::MAX)), IdTooLarge { .. }));
        assert!(matches!(error(abc().stop_tokens([TokenId(u32::MAX)])), IdTooLarge { .. }));

        let long = VocabularyBuilder::from_tokens([None, Some(vec![b' '; MAX_TOKEN_BYTES + 1])]);
        assert!(matches!(error(long.stop_tokens([TokenId(0)])), TokenTooLong { token: 1, .. }));
    }
}
