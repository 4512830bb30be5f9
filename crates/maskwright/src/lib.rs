//! Exact, fast constrained decoding.

mod bitmask;
mod counts;
mod error;
mod id;
mod number;
mod options;
mod regular;
mod schema;
mod vocabulary;

pub use bitmask::{Logit, Mask};
pub use error::{CompileError, CompileErrorKind, Location, MatchError};
pub use options::{KeyOrder, SchemaOptions, Whitespace};
pub use vocabulary::{TokenId, VocabularyBuilder, VocabularyError};
