//! Whitespace between JSON's lexemes. A *blank* is one byte of it.

use crate::util::byte_set::ByteSet;

/// JSON's whitespace.
pub(crate) const BLANKS: ByteSet = ByteSet::of(b" \t\n\r");

/// Which whitespace a layout allows. Masks keep tables for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlankKind {
    Any,
    Spaces,
}

impl BlankKind {
    /// In the order in which they index tables.
    pub(crate) const ALL: [Self; 2] = [Self::Any, Self::Spaces];

    #[inline]
    pub(crate) fn bytes(self) -> ByteSet {
        match self {
            Self::Any => BLANKS,
            Self::Spaces => const { ByteSet::of(b" ") },
        }
    }
}

/// How much whitespace may stand between two lexemes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlankLimit {
    pub(crate) kind: BlankKind,
    /// The longest run outside all brackets.
    pub(crate) base: u32,
    /// What each open bracket adds to that, to make room for indentation.
    pub(crate) per_level: u32,
}

impl BlankLimit {
    /// The longest run inside `depth` brackets.
    #[inline]
    pub(crate) fn at_depth(self, depth: u32) -> u32 {
        depth.saturating_mul(self.per_level).saturating_add(self.base)
    }
}
