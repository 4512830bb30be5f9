//! Collects and checks a tokenizer's tokens.

use std::collections::BTreeMap;

/// A token's index in the model's logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId(pub u32);

impl TokenId {
    /// The id as an index into logits.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A vocabulary could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// No stop token was given.
    #[error("the vocabulary has no stop token; name the model's with `stop_tokens`")]
    NoStopToken,
}

/// The tokens of a tokenizer, to be adjusted before building a vocabulary.
#[derive(Clone, Debug, Default)]
pub struct VocabularyBuilder {
    tokens: Vec<Option<Vec<u8>>>,
    special_tokens: BTreeMap<String, TokenId>,
}
