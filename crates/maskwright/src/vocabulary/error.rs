//! What can be wrong with a tokenizer.

/// A vocabulary could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// The text is not a `tokenizer.json`.
    #[error("not a tokenizer.json: {reason}")]
    MalformedTokenizerJson {
        /// Counted from 1.
        line: usize,
        /// Counted in bytes, from 1.
        column: usize,
        /// What the parser expected, and where.
        reason: String,
    },
    /// A line is not a tiktoken rank.
    #[error("not a tiktoken file: expected {expected} at line {line}")]
    MalformedTiktoken {
        /// Counted from 1.
        line: usize,
        /// What should have stood there.
        expected: &'static str,
    },
    /// The text is not a Tekken file.
    #[error("not a Tekken file: {reason}")]
    MalformedTekken {
        /// What is wrong, and where.
        reason: String,
    },
    /// The bytes are not a GGUF file.
    #[error("not a usable GGUF file: expected {expected} at byte {offset}")]
    MalformedGguf {
        /// Counted from 0.
        offset: usize,
        /// What should have stood there.
        expected: &'static str,
    },
    /// The bytes end within a GGUF file's metadata. A longer prefix may do.
    #[error("the GGUF metadata goes on past the end of the data, to byte {needed} at least")]
    TruncatedGguf {
        /// No shorter prefix will do. The whole metadata may be much longer.
        needed: usize,
    },
    /// A GGUF file's metadata lists no tokens.
    #[error("the GGUF file has no tokenizer; if the model is split, use its first part")]
    GgufWithoutTokenizer,
    /// The tokenizer's text is not the concatenation of fixed bytes for each token.
    #[error(
        "the bytes that each token writes cannot be known, because the tokenizer has {cause}; \
         use a byte-level or SentencePiece tokenizer"
    )]
    UnknownBytes {
        /// The part of the tokenizer that is in the way.
        cause: String,
    },
    /// The file gives one id to two tokens.
    #[error("two tokens have the id {token}; the file is damaged")]
    DuplicateId {
        /// The id.
        token: u32,
    },
    /// An id, or the logits width, is larger than any model's.
    #[error("token id {token} is too large: a vocabulary has at most {limit} tokens")]
    IdTooLarge {
        /// The id.
        token: usize,
        /// How many tokens are allowed.
        limit: usize,
    },
    /// A token is longer than any model's.
    #[error("token {token} is {length} bytes long, over the limit of {limit}")]
    TokenTooLong {
        /// The token's id.
        token: u32,
        /// Its length in bytes.
        length: usize,
        /// How many bytes are allowed.
        limit: usize,
    },
    /// A token is said to write, when it comes first, bytes that it does not have.
    #[error("as the first token, token {token} may only leave out some of its usual bytes")]
    FirstTokenGainsBytes {
        /// The token's id.
        token: u32,
    },
    /// No token can write anything.
    #[error("the vocabulary has no token with text")]
    NoText,
    /// No stop token was given.
    #[error("the vocabulary has no stop token; name the model's with `stop_tokens`")]
    NoStopToken,
    /// The model has no logit for a stop token.
    #[error("stop token {token} lies beyond the {width} logits; correct it or `logits_width`")]
    StopTokenOutOfRange {
        /// The id given.
        token: u32,
        /// The logits width.
        width: usize,
    },
}
