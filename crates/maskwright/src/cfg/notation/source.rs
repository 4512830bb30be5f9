//! The text being read, and errors that point into it.

use std::borrow::Cow;

use crate::error::{CompileError, CompileErrorKind, Location};
use crate::limits::CompileMeter;

/// The compile work charged for reading one byte. A heuristic; the `limits` example shows the time
/// that the charges allow.
const WORK_PER_BYTE: usize = 16;

pub(super) type Parsed<T> = Result<T, CompileError>;

/// A grammar's text. Positions in it are byte offsets, which errors convert to a line and a column.
pub(super) struct Source<'t> {
    text: Cow<'t, str>,
    line_starts: Vec<usize>,
    pub(super) meter: &'t CompileMeter,
}

impl<'t> Source<'t> {
    pub(super) fn verbatim(text: &'t str, meter: &'t CompileMeter) -> Parsed<Self> {
        Self::new(text.into(), meter)
    }

    /// Drops a byte order mark, and converts line ends to `\n`.
    pub(super) fn file(text: &'t str, meter: &'t CompileMeter) -> Parsed<Self> {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        };
        Self::new(text, meter)
    }

    /// Charges for the whole text in advance, so that an oversized one fails before it is parsed.
    fn new(text: Cow<'t, str>, meter: &'t CompileMeter) -> Parsed<Self> {
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let source = Self { text, line_starts, meter };
        source.spend(0, WORK_PER_BYTE * source.text.len()).map(|()| source)
    }

    pub(super) fn spend(&self, at: usize, work: usize) -> Parsed<()> {
        self.meter.spend(work).or_else(|error| self.fail(at, error.into()))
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
        self.fail(at, CompileErrorKind::over_fixed_limit(what, limit))
    }
}
