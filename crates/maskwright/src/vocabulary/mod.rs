//! A tokenizer's tokens as bytes, and the indexes that masks are computed from.

mod builder;

pub use builder::{TokenId, VocabularyBuilder, VocabularyError};
