//! How a regex is read, depending on where it is used: in a schema, a grammar or a structural tag.

use super::class::{ASCII_DIGIT, ASCII_WORD, COMMON_SPACE, Class, Shorthand};
use super::class::{ECMA_LINE_END, LINE_FEED};
use crate::regular::char_set;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dialect {
    pub(super) shorthands: Shorthands,
    pub(super) line_ends: LineEnds,
    /// Whether `.` matches a line's end unless a flag says otherwise.
    pub(super) dot_matches_all: bool,
    /// The engine whose meaning wins where a syntax means different things. With `None`, such
    /// syntax is refused.
    pub(super) native: Option<Engine>,
    /// Whether it is a Lark terminal. There, lazy quantifiers and look-around tell a lexer where
    /// the terminal ends. We have no lexer, so they are refused.
    pub(super) is_terminal: bool,
    /// A safety limit for the stack, on nested groups and classes. Every later pass recurses as
    /// deep.
    pub(super) max_nesting: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Engine {
    JavaScript,
    Rust,
}

/// What `\d`, `\s` and `\w` stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shorthands {
    Ascii,
    Ecma,
    /// Whatever any of the three engines may make of them.
    Portable,
    /// The same, except that `\w` is not held to JavaScript's ASCII.
    Unicode,
}

/// What `.` leaves out, and where `^` and `$` hold under the `m` flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LineEnds {
    LineFeed,
    Ecma,
    Portable,
}

impl Dialect {
    /// ECMA-262 under the `u` flag: a `pattern` in a schema that names its draft.
    pub(crate) const ECMA: Self = Self {
        shorthands: Shorthands::Ecma,
        line_ends: LineEnds::Ecma,
        dot_matches_all: false,
        native: Some(Engine::JavaScript),
        is_terminal: false,
        // A pattern is compiled from deep within its schema. This fits 1 MB of stack unoptimized.
        max_nesting: 32,
    };

    /// A `pattern` in any other schema. Pydantic writes those, and checks them in Rust or Python.
    pub(crate) const PORTABLE: Self = Self {
        shorthands: Shorthands::Portable,
        line_ends: LineEnds::Portable,
        native: None,
        ..Self::ECMA
    };

    /// A regex that is the whole constraint, or a tool's whole input.
    pub(crate) const REGEX: Self = Self {
        shorthands: Shorthands::Unicode,
        native: Some(Engine::Rust),
        max_nesting: 128,
        ..Self::PORTABLE
    };

    /// A Lark terminal, which JavaScript never reads.
    pub(crate) const LARK: Self =
        Self { line_ends: LineEnds::LineFeed, is_terminal: true, ..Self::REGEX };

    /// A regex in a structural tag, as XGrammar reads it. After `(?u-s)` it is [`Self::REGEX`].
    pub(crate) const TAG: Self =
        Self { shorthands: Shorthands::Ecma, dot_matches_all: true, ..Self::REGEX };

    /// What a backslash and `letter` stand for, if that is one of `dswDSW`.
    pub(crate) fn shorthand(self, letter: char) -> Option<Class> {
        self.shorthands.class(letter)
    }
}

impl Shorthands {
    pub(super) fn class(self, letter: char) -> Option<Class> {
        let class = match (letter.to_ascii_lowercase(), self) {
            ('d', Self::Ascii | Self::Ecma) => Class::Exact(ASCII_DIGIT.to_vec()),
            ('d', _) => Class::Shorthand(Shorthand::Digit),
            ('s', Self::Ascii) => Class::Exact(vec![(0x09, 0x0D), (0x20, 0x20)]),
            ('s', Self::Ecma) => Class::Exact(char_set::union(COMMON_SPACE, &[(0xFEFF, 0xFEFF)])),
            ('s', _) => Class::Shorthand(Shorthand::Space),
            ('w', _) => self.word(),
            _ => return None,
        };
        Some(class.negated_if(letter.is_ascii_uppercase()))
    }

    pub(super) fn word(self) -> Class {
        match self {
            Self::Ascii | Self::Ecma => Class::Exact(ASCII_WORD.to_vec()),
            Self::Portable => Class::Shorthand(Shorthand::Word),
            Self::Unicode => Class::Shorthand(Shorthand::UnicodeWord),
        }
    }
}

impl LineEnds {
    pub(super) fn class(self) -> Class {
        match self {
            Self::LineFeed => Class::Exact(LINE_FEED.to_vec()),
            Self::Ecma => Class::Exact(ECMA_LINE_END.to_vec()),
            Self::Portable => Class::Shorthand(Shorthand::LineEnd),
        }
    }
}
