//! Exact, fast constrained decoding.

mod automaton;
mod batch;
mod bitmask;
mod byte_set;
mod cache;
mod compiler;
mod counts;
mod digest;
mod error;
mod grammar;
mod id;
mod lexeme;
mod lower;
mod machine;
mod mask;
mod matcher;
mod number;
mod options;
mod regular;
mod schema;
mod shape;
mod vocabulary;

pub use batch::fill_masks;
pub use bitmask::{Logit, Mask};
pub use compiler::{CacheStats, Compiler};
pub use error::{CompileError, CompileErrorKind, Location, MatchError};
pub use grammar::Grammar;
pub use matcher::Matcher;
pub use options::{KeyOrder, SchemaOptions, Whitespace};
pub use vocabulary::{TokenId, Vocabulary, VocabularyBuilder, VocabularyError};
