//! The JSON walk's working storage. None of it is part of the mask.
//!
//! One token can cross several lexemes, as `", "` does, so the walk recurses. The lists here are
//! stacks: each level pushes its entries above those of its callers, and pops them all before it
//! returns.

use std::sync::Arc;

use crate::json::machine::OpenString;
use crate::mask::lexeme::{NumberMask, StringMask, TriePos};
use crate::util::counts::Counts;
use crate::util::digest::Digester;

/// A position where a JSON value that is embedded in a grammar can end while tokens continue. The
/// Earley parser's walk resumes there.
pub(in crate::mask) struct ValueEnd {
    /// The contents of a `TrieView::Dependent`, or `None` for the vocabulary's trie.
    pub(in crate::mask) dependent: Option<(Arc<StringMask>, Counts)>,
    pub(in crate::mask) pos: TriePos,
}

#[derive(Default)]
pub(in crate::mask) struct JsonScratch {
    pub(in crate::mask) value_ends: Vec<ValueEnd>,
    /// The automaton states of the strings that the walk is inside.
    pub(super) open_strings: Vec<OpenString>,
    /// The lexeme masks of the numbers that it is inside.
    pub(super) numbers: Vec<Arc<NumberMask>>,
    /// A buffer for looking up reserved strings.
    pub(super) text: Vec<u8>,
    pub(super) digester: Digester,
}

impl JsonScratch {
    /// Whether every stack has been unwound, as it must be between walks.
    pub(in crate::mask) fn is_empty(&self) -> bool {
        self.value_ends.is_empty() && self.open_strings.is_empty() && self.numbers.is_empty()
    }
}
