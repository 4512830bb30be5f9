//! Groups of every kind, and the flags that they set.

use super::ast::{Direction, Regex};
use super::case;
use super::class::Class;
use super::dialect::{Dialect, Shorthands};
use super::reader::{Parsed, Reader};
use crate::regular::char_set::{self, CodeRange};

const LOOK_AROUNDS: [(&str, Direction, bool); 4] = [
    ("?=", Direction::Ahead, false),
    ("?!", Direction::Ahead, true),
    ("?<=", Direction::Behind, false),
    ("?<!", Direction::Behind, true),
];

const GROUP_NAMES: [(&str, &str); 3] = [("?<", ">"), ("?P<", ">"), ("?'", "'")];

/// What holds until the enclosing group ends.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    pub(super) ignores_case: bool,
    pub(super) is_multi_line: bool,
    pub(super) dot_matches_all: bool,
    pub(super) is_verbose: bool,
    pub(super) is_crlf: bool,
    pub(super) swaps_greed: bool,
    pub(super) shorthands: Shorthands,
    /// Rust's `(?-u)`, under which `.` and `\xFF` are single bytes.
    pub(super) matches_bytes: bool,
    /// Inside a negative look-around.
    pub(super) is_negated: bool,
}

impl Flags {
    pub(super) fn new(dialect: Dialect, letters: &str) -> Self {
        let mut flags = Self {
            ignores_case: false,
            is_multi_line: false,
            dot_matches_all: dialect.dot_matches_all,
            is_verbose: false,
            is_crlf: false,
            swaps_greed: false,
            shorthands: dialect.shorthands,
            matches_bytes: false,
            is_negated: false,
        };
        for letter in letters.chars() {
            let is_flag = flags.set(letter, true);
            debug_assert!(is_flag, "the caller has checked the letters");
        }
        flags
    }

    /// Returns whether there is such a flag.
    fn set(&mut self, letter: char, is_on: bool) -> bool {
        match letter {
            'i' => self.ignores_case = is_on,
            'm' => self.is_multi_line = is_on,
            's' => self.dot_matches_all = is_on,
            'x' => self.is_verbose = is_on,
            'R' => self.is_crlf = is_on,
            'U' => self.swaps_greed = is_on,
            'a' if is_on => self.shorthands = Shorthands::Ascii,
            'u' => {
                self.shorthands = if is_on { Shorthands::Unicode } else { Shorthands::Ascii };
                self.matches_bytes = !is_on;
            }
            _ => return false,
        }
        true
    }
}

impl Reader<'_> {
    /// Reads what follows a `(`. `None` if it only sets flags for the rest of the enclosing group.
    pub(super) fn group(&mut self, at: &str) -> Parsed<Option<Regex>> {
        let outer = self.flags;
        let look = LOOK_AROUNDS.into_iter().find(|(opener, ..)| self.eat(opener));
        match look {
            Some(_) if self.dialect.is_terminal => {
                let reason = "it depends on a lexer; use `&` and `~` instead";
                return self.unsupported(at, "look-around", reason);
            }
            Some((_, _, negated)) => self.flags.is_negated |= negated,
            None if self.rest.starts_with('?') && !self.extension(at)? => return Ok(None),
            None => {}
        }
        let body = self.nested(at, Self::alternatives)?;
        if !self.eat(")") {
            return self.invalid(at, "this group is never closed");
        }
        self.flags = outer;
        Ok(Some(match look {
            Some((_, direction, negated)) => body.look_around(direction, negated),
            None => body,
        }))
    }

    /// Reads a `?` and the name or flags after it. Returns whether a body follows.
    fn extension(&mut self, at: &str) -> Parsed<bool> {
        if let Some((_, closer)) = GROUP_NAMES.into_iter().find(|(opener, _)| self.eat(opener)) {
            let name = self.take_while(|c| c.is_alphanumeric() || "_$.[]".contains(c));
            if name.is_empty() || !self.eat(closer) {
                return self.invalid(at, "expected a group's name, as in `(?<name>`");
            }
            return Ok(true);
        }
        if self.eat("?P=") {
            return self.refuse_back_reference(at);
        }
        if self.eat("?>") {
            let reason = "atomic groups depend on the order of backtracking; write `(?:`";
            return self.unsupported(at, "(?>", reason);
        }
        if self.eat("?(") {
            return self.unsupported(at, "(?(", "spell a conditional group out as alternatives");
        }
        // As recursion, `(?R)` can only end if it is one of a group's alternatives or optional.
        if at.starts_with("(?R)") && (self.depth > 0 || at[4..].starts_with(['?', '*'])) {
            let reason = "`(?R)` is recursion in PCRE, which needs a grammar, and a flag in Rust, \
                          which can be written `(?R:`";
            return self.invalid(at, reason);
        }
        self.eat("?");
        let (mut is_on, mut has_flag) = (true, false);
        loop {
            match self.take(at, "this group is never closed")? {
                ':' => return Ok(true),
                ')' if has_flag => return Ok(false),
                '-' if is_on => is_on = false,
                letter if self.flags.set(letter, is_on) => has_flag = true,
                _ => return self.invalid(at, "there is no such flag or kind of group"),
            }
        }
    }

    /// The characters of `ranges`, in any order, with their other cases if a flag asks for those.
    pub(super) fn with_case(&self, mut ranges: Vec<CodeRange>) -> Parsed<Class> {
        char_set::normalize(&mut ranges);
        Ok(match self.flags.shorthands {
            _ if !self.flags.ignores_case => Class::Exact(ranges),
            Shorthands::Ascii => Class::Exact(case::ascii_caseless(&ranges)),
            _ => case::caseless(&ranges, self.meter)?,
        })
    }
}
