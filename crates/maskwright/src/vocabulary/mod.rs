//! A tokenizer's tokens as bytes, and the indexes that masks are computed from.

mod builder;
mod decoder;
mod error;
mod huggingface;
mod tiktoken;

pub use builder::{TokenId, VocabularyBuilder};
pub use error::VocabularyError;
