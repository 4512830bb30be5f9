//! The JSON walk's working storage.

use std::sync::Arc;

use crate::json::machine::OpenString;
use crate::mask::lexeme::{NumberMask, StringMask, TriePos};
use crate::util::counts::Counts;
use crate::util::digest::Digester;

/// Where tokens go on past the end of a JSON value that is part of a longer text.
pub(in crate::mask) struct ValueEnd {
    /// What [`TrieView::Dependent`] borrows, unless the route is the vocabulary.
    pub(in crate::mask) dependent: Option<(Arc<StringMask>, Counts)>,
    pub(in crate::mask) pos: TriePos,
}

#[derive(Default)]
pub(in crate::mask) struct JsonScratch {
    pub(in crate::mask) value_ends: Vec<ValueEnd>,
    pub(super) open_strings: Vec<OpenString>,
    pub(super) numbers: Vec<Arc<NumberMask>>,
    pub(super) text: Vec<u8>,
    pub(super) digester: Digester,
}

impl JsonScratch {
    /// Whether every stack has been unwound, as it must be between walks.
    pub(in crate::mask) fn is_empty(&self) -> bool {
        self.value_ends.is_empty() && self.open_strings.is_empty() && self.numbers.is_empty()
    }
}
