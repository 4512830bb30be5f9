//! A parsed regular expression, whatever its dialect.

use super::char_set::CodeRange;
use super::interner::Interner;
use crate::util::counts::Counts;
use crate::util::id::id;

id! {
    /// One of a pattern's sets of characters.
    CharSetId
}

id! {
    /// One of a pattern's look-arounds.
    LookId
}

/// Stands for the strings that have a match of `root` anywhere in them.
pub(super) struct Pattern {
    pub(super) root: Node,
    /// A look-around comes after those nested in it.
    pub(super) looks: Vec<Look>,
    /// Each is normalized.
    pub(super) char_sets: Interner<CodeRange>,
}

pub(super) enum Node {
    Char(CharSetId),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>, Counts),
    /// The start of the text.
    Start,
    /// The end of the text.
    End,
    Assert(Assertion),
}

#[derive(Clone, Copy)]
pub(super) struct Assertion {
    pub(super) look: LookId,
    pub(super) negated: bool,
}

pub(super) struct Look {
    pub(super) direction: Direction,
    pub(super) body: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Ahead,
    Behind,
}
