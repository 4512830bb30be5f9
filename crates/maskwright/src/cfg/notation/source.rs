//! The text being read, and errors that point into it.

use std::borrow::Cow;

use crate::error::{CompileError, CompileErrorKind, Location};

const MAX_SOURCE_BYTES: usize = 8 << 20;

pub(super) type Parsed<T> = Result<T, CompileError>;

/// Places in it are byte offsets, until an error needs a line and column.
pub(super) struct Source<'t> {
    text: Cow<'t, str>,
    line_starts: Vec<usize>,
}

impl<'t> Source<'t> {
    pub(super) fn verbatim(text: &'t str) -> Parsed<Self> {
        Self::new(text.into())
    }

    /// Without a byte order mark, and with Unix line ends.
    pub(super) fn file(text: &'t str) -> Parsed<Self> {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        Self::new(if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        })
    }

    fn new(text: Cow<'t, str>) -> Parsed<Self> {
        let mut source = Self { text, line_starts: vec![0] };
        if source.text.len() > MAX_SOURCE_BYTES {
            return source.over_limit(0, "bytes of grammar", MAX_SOURCE_BYTES);
        }
        source.line_starts.extend(source.text.match_indices('\n').map(|(at, _)| at + 1));
        Ok(source)
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn locate(&self, at: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= at);
        let column = self.text[self.line_starts[line - 1]..at].chars().count() + 1;
        Location::Text { resource: None, line, column }
    }

    pub(super) fn fail<T>(&self, at: usize, kind: CompileErrorKind) -> Parsed<T> {
        Err(CompileError::new(self.locate(at), kind))
    }

    pub(super) fn invalid<T>(&self, at: usize, reason: impl Into<String>) -> Parsed<T> {
        self.fail(at, CompileErrorKind::InvalidGrammar { reason: reason.into() })
    }

    pub(super) fn unsupported<T>(
        &self,
        at: usize,
        keyword: &'static str,
        reason: &'static str,
    ) -> Parsed<T> {
        self.fail(at, CompileErrorKind::Unsupported { keyword, reason })
    }

    pub(super) fn over_limit<T>(&self, at: usize, what: &'static str, limit: usize) -> Parsed<T> {
        self.fail(at, CompileErrorKind::LimitExceeded { what, limit })
    }
}
