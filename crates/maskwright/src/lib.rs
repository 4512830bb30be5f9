//! Exact, fast constrained decoding.
//!
//! Maskwright compiles a JSON Schema, a regex, a grammar or a set of tools, and at each step gives
//! the set of tokens that keep a language model's output valid. Whatever is picked from the masks,
//! the text can be finished, and is valid once it is.
//!
//! Make one [`Vocabulary`] and one [`Compiler`] for a model, a [`Grammar`] for each constraint, and
//! a [`Matcher`] for each sequence.
//!
//! ```
//! use maskwright::{Compiler, SchemaOptions, TokenId, Vocabulary};
//!
//! // A real one comes from the model's tokenizer: see `VocabularyBuilder`.
//! let vocabulary = Vocabulary::bytes();
//! let compiler = Compiler::new(vocabulary.clone());
//! let grammar = compiler.json_schema(r#"{"enum": ["yes", "no"]}"#, &SchemaOptions::default())?;
//!
//! let (mut matcher, mut tokens) = (grammar.matcher(), Vec::new());
//! while !matcher.is_stopped() {
//!     // This model always prefers higher ids.
//!     let mut logits: Vec<f32> = (0..vocabulary.width()).map(|id| id as f32).collect();
//!     matcher.mask()?.apply(&mut logits);
//!     let best = logits.iter().rposition(|logit| logit.is_finite()).expect("no mask is empty");
//!     let token = TokenId(best as u32);
//!     matcher.accept(token)?;
//!     tokens.push(token);
//! }
//! assert_eq!(vocabulary.decode(&tokens), br#""yes""#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bitmask;
mod cancellation;
mod cfg;
mod compiler;
mod constraint;
mod error;
mod explanation;
mod grammar;
mod json;
mod lexeme;
mod limits;
mod mask;
mod matcher;
mod number;
mod regular;
mod runner;
mod token;
mod tools;
mod util;
mod vocabulary;

pub use bitmask::{Logit, Mask};
pub use cancellation::Cancellation;
pub use compiler::{CacheStats, Compiler};
pub use constraint::Constraint;
pub use error::{CompileError, CompileErrorKind, Limit, Location, MatchError};
pub use explanation::{
    ExplainedRule, ExplainedSchema, Explanation, Member, Note, NoteKind, Offer, OfferKind, Slot,
};
pub use grammar::Grammar;
pub use json::options::{KeyOrder, SchemaOptions, Whitespace};
pub use limits::Limits;
pub use mask::{FactoredMask, MaskBatch, SharedSet, SharedSetId, SharedSetLease};
pub use matcher::{BatchError, DraftNode, Matcher, MatcherOptions, fill_masks};
pub use tools::{
    CustomInput, Reasoning, Reply, ReplyEnd, ReplyEvent, ReplyParser, Tool, ToolCall, ToolChoice,
    ToolFamily, ToolRequest,
};
pub use vocabulary::{TokenId, Vocabulary, VocabularyBuilder, VocabularyError};
