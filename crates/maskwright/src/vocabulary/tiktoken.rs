//! Reads tiktoken's ranks: on each line, a token's bytes in base64 and its id.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::TokenId;
use super::builder::VocabularyBuilder;
use super::error::VocabularyError;

impl VocabularyBuilder {
    /// Reads a `.tiktoken` file, or a `tokenizer.model` of that format such as Llama 3's.
    ///
    /// The format has no place for special tokens: add them with [`Self::special_token`].
    pub fn from_tiktoken(text: &str) -> Result<Self, VocabularyError> {
        let mut builder = Self::default();
        for (line, entry) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let malformed = |expected| VocabularyError::MalformedTiktoken { line, expected };
            let mut fields = entry.split_ascii_whitespace();
            let (bytes, rank) = match (fields.next(), fields.next(), fields.next()) {
                (None, ..) => continue,
                (Some(bytes), Some(rank), None) => (bytes, rank),
                _ => return Err(malformed("a token in base64, a space and a rank")),
            };
            let bytes = BASE64_STANDARD.decode(bytes).map_err(|_| malformed("valid base64"))?;
            let rank = rank.parse().map_err(|_| malformed("a whole number as the rank"))?;
            builder.insert(TokenId(rank), bytes).map_err(|error| match error {
                VocabularyError::DuplicateId { .. } => malformed("a rank that no other line has"),
                _ => malformed("a rank within the size of a vocabulary"),
            })?;
        }
        Ok(builder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_may_have_gaps_and_come_in_any_order() {
        for text in ["/w== 3\nYQ== 0\nIGI= 1", "\u{feff}/w== 3\r\nYQ== 0\r\n\r\nIGI= 1\r\n"] {
            let builder = VocabularyBuilder::from_tiktoken(text).unwrap();
            assert_eq!(builder.texts(), ["a", " b", "", "\\xff"]);
        }
    }

    #[test]
    fn a_broken_line_is_named() {
        for broken in ["Yg==", "Yg== 1 2", "!! 1", "Yg== -1", "Yg== 0", "Yg== 4000000000"] {
            let error = VocabularyBuilder::from_tiktoken(&format!("YQ== 0\n{broken}")).unwrap_err();
            assert!(matches!(error, VocabularyError::MalformedTiktoken { line: 2, .. }), "{error}");
        }
    }
}
