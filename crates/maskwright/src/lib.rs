//! Exact, fast constrained decoding.

mod batch;
mod bitmask;
mod cfg;
mod compiler;
mod error;
mod grammar;
mod json;
mod lexeme;
mod mask;
mod matcher;
mod number;
mod regular;
mod util;
mod vocabulary;

pub use batch::fill_masks;
pub use bitmask::{Logit, Mask};
pub use compiler::{CacheStats, Compiler};
pub use error::{CompileError, CompileErrorKind, Location, MatchError};
pub use grammar::Grammar;
pub use json::options::{KeyOrder, SchemaOptions, Whitespace};
pub use matcher::Matcher;
pub use vocabulary::{TokenId, Vocabulary, VocabularyBuilder, VocabularyError};
