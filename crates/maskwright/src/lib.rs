//! Exact, fast constrained decoding.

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
mod runner;
mod tools;
mod util;
mod vocabulary;

pub use bitmask::{Logit, Mask};
pub use compiler::{CacheStats, Compiler};
pub use error::{CompileError, CompileErrorKind, Location, MatchError};
pub use grammar::Grammar;
pub use json::options::{KeyOrder, SchemaOptions, Whitespace};
pub use matcher::{DraftNode, Matcher, MatcherOptions, fill_masks};
pub use tools::{
    CustomInput, Reasoning, Reply, ReplyEnd, ReplyEvent, ReplyParser, Tool, ToolCall, ToolChoice,
    ToolFamily, ToolRequest,
};
pub use vocabulary::{TokenId, Vocabulary, VocabularyBuilder, VocabularyError};
