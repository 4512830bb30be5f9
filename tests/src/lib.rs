//! The kit that Maskwright's tests, benchmarks and fuzzers share.
//!
//! Replaying known texts shows that they are accepted, and nothing more. The [`oracle`]s find tokens
//! that a mask wrongly holds or lacks, and random [`walk`]s find dead ends. The [`judge`]s say which
//! texts are valid and which refusals are right, without sharing any code with the engine.

pub mod constraint;
pub mod fault;
pub mod generate;
pub mod judge;
pub mod oracle;
pub mod session;
pub mod vocabularies;
pub mod walk;

use maskwright::{Matcher, TokenId};

/// Feeds `text` to a matcher over [`Vocabulary::bytes`](maskwright::Vocabulary::bytes), up to the
/// first byte that it refuses. Returns whether it took them all.
pub fn feed_bytes(matcher: &mut Matcher, text: impl AsRef<[u8]>) -> bool {
    let accept = |&byte: &u8| matcher.accept(TokenId(byte.into())).expect("a step succeeds");
    text.as_ref().iter().all(accept)
}

/// The examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/architecture.md")]
#[doc = include_str!("../../docs/grammars.md")]
#[doc = include_str!("../../docs/tools.md")]
struct Manual;
