//! The recursive-descent parser: alternatives, sequences, repeats and anchors. `groups`, `brackets`
//! and `escapes` add methods to its [`Reader`].

use std::mem;

use super::ast::{Direction, Regex};
use super::boundaries::{self, WORD_BOUNDARIES};
use super::class::Class;
use super::dialect::{Dialect, Engine, LineEnds};
use super::escapes::Escape;
use super::groups::Flags;
use crate::error::CompileErrorKind;
use crate::regular::meter::{AutomatonMeter, TooLarge};
use crate::util::counts::Counts;

/// Rust reads `a{2}{3}` as `(a{2}){3}`. This is a safety limit, since more would nest without
/// bound.
const MAX_STACKED_QUANTIFIERS: usize = 2;

/// The work for `\b` and the like, whose two bytes become a dozen nodes. An estimate; check it with
/// the `limits` example.
const STEPS_PER_BOUNDARY: usize = 128;

/// Why a regex was refused.
#[derive(Debug)]
pub(crate) struct Fault {
    /// In bytes from the regex's start.
    pub(crate) at: usize,
    pub(crate) kind: CompileErrorKind,
}

impl From<TooLarge> for Fault {
    fn from(error: TooLarge) -> Self {
        Self { at: 0, kind: error.into() }
    }
}

pub(super) type Parsed<T> = Result<T, Fault>;

/// `flags` are letters such as `i`, set for the whole regex. The meter is charged only for work
/// that is out of proportion to the text, such as looking up `\p{L}`.
pub(crate) fn read(
    text: &str,
    dialect: Dialect,
    flags: &str,
    meter: &AutomatonMeter,
) -> Parsed<Regex> {
    let flags = Flags::new(dialect, flags);
    let mut reader = Reader { text, rest: text, dialect, flags, depth: 0, meter };
    let regex = reader.alternatives()?;
    if !reader.rest.is_empty() {
        return reader.invalid(reader.rest, "this `)` closes no group");
    }
    Ok(regex)
}

/// A position in the text, such as the `at` of an error, is passed as the rest of the text from
/// there.
pub(super) struct Reader<'a> {
    text: &'a str,
    pub(super) rest: &'a str,
    pub(super) dialect: Dialect,
    pub(super) flags: Flags,
    /// How many groups and classes are open.
    pub(super) depth: usize,
    pub(super) meter: &'a AutomatonMeter,
}

/// What a quantifier applies to. Most are plain characters, which need no allocation.
enum Atom {
    Char(char),
    Other(Regex),
}

impl<'a> Reader<'a> {
    pub(super) fn alternatives(&mut self) -> Parsed<Regex> {
        let first = self.sequence()?;
        if !self.rest.starts_with('|') {
            return Ok(first);
        }
        let mut options = vec![first];
        while self.eat("|") {
            options.push(self.sequence()?);
        }
        Ok(Regex::choice(options))
    }

    fn sequence(&mut self) -> Parsed<Regex> {
        let (mut items, mut text) = (Vec::new(), String::new());
        self.skip_ignored()?;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let atom = self.atom()?;
            self.skip_ignored()?;
            match atom.map(|atom| self.repeated(atom)).transpose()? {
                None => {}
                Some(Atom::Char(c)) => text.push(c),
                Some(Atom::Other(Regex::Text(more))) => text.push_str(&more),
                Some(Atom::Other(item)) => {
                    items.extend((!text.is_empty()).then(|| Regex::Text(mem::take(&mut text))));
                    match item {
                        Regex::Sequence(inner) => items.extend(inner),
                        item => items.push(item),
                    }
                }
            }
        }
        if items.is_empty() {
            return Ok(Regex::Text(text));
        }
        items.extend((!text.is_empty()).then_some(Regex::Text(text)));
        Ok(Regex::sequence(items))
    }

    /// `None` for a group that only sets flags.
    fn atom(&mut self) -> Parsed<Option<Atom>> {
        let at = self.rest;
        if self.counts()?.is_some() {
            return self.invalid(at, "there is nothing here to repeat");
        }
        if let Some(assertion) = self.escaped_assertion() {
            return self.assertion(assertion).map(Some);
        }
        let regex = match self.take(at, "expected a character")? {
            '(' => return Ok(self.group(at)?.map(Atom::Other)),
            '^' => return self.assertion(self.anchor(Direction::Behind)).map(Some),
            '$' => return self.assertion(self.anchor(Direction::Ahead)).map(Some),
            '.' if self.flags.dot_matches_all => self.class_atom(at, Class::any())?,
            '.' => self.class_atom(at, !self.line_end())?,
            '[' => self.bracketed(at).and_then(|class| self.class_atom(at, class))?,
            '\\' if self.is_at_back_reference() => return self.refuse_back_reference(at),
            '\\' => match self.escape(at)? {
                Escape::Code(code) => return self.literal(code).map(Some),
                Escape::Class(class) => self.class_atom(at, class)?,
            },
            literal => return self.literal(literal.into()).map(Some),
        };
        Ok(Some(Atom::Other(regex)))
    }

    fn assertion(&self, assertion: Regex) -> Parsed<Atom> {
        if !matches!(assertion, Regex::Start | Regex::End) {
            self.meter.spend(STEPS_PER_BOUNDARY)?;
        }
        Ok(Atom::Other(assertion))
    }

    fn literal(&self, code: u32) -> Parsed<Atom> {
        match char::from_u32(code) {
            Some(c) if !self.flags.ignores_case => Ok(Atom::Char(c)),
            _ => Ok(Atom::Other(Regex::class(self.with_case(vec![(code, code)])?))),
        }
    }

    fn class_atom(&self, at: &str, class: Class) -> Parsed<Regex> {
        let is_ascii =
            matches!(&class, Class::Exact(all) if all.iter().all(|range| range.1 < 0x80));
        if self.flags.matches_bytes && !is_ascii {
            return self.refuse_bytes(at);
        }
        Ok(Regex::class(class))
    }

    fn line_end(&self) -> Class {
        if self.flags.is_crlf {
            return Class::Exact(vec![(0x0A, 0x0A), (0x0D, 0x0D)]);
        }
        self.dialect.line_ends.class()
    }

    /// `^` looks behind, and `$` ahead.
    fn anchor(&self, direction: Direction) -> Regex {
        if self.flags.is_multi_line {
            let anchor = boundaries::line_anchor(direction, self.line_end());
            let crlf = self.flags.is_crlf.then(boundaries::outside_crlf);
            return Regex::sequence([anchor].into_iter().chain(crlf).collect());
        }
        match direction {
            Direction::Behind => Regex::Start,
            _ if self.flags.is_negated && self.dialect.line_ends != LineEnds::Ecma => {
                boundaries::end_or_final_line_feed()
            }
            Direction::Ahead => Regex::End,
        }
    }

    fn escaped_assertion(&mut self) -> Option<Regex> {
        if !self.rest.starts_with('\\') {
            return None;
        }
        if self.eat(r"\A") {
            return Some(Regex::Start);
        }
        if self.eat(r"\Z") || self.eat(r"\z") {
            return Some(Regex::End);
        }
        let (_, ways) = WORD_BOUNDARIES.into_iter().find(|(spelling, _)| self.eat(spelling))?;
        Some(boundaries::word_boundary(&self.flags.shorthands.word(), ways))
    }

    /// The atom with the quantifiers that follow it.
    fn repeated(&mut self, mut atom: Atom) -> Parsed<Atom> {
        for _ in 0..MAX_STACKED_QUANTIFIERS {
            let at = self.rest;
            let Some(counts) = self.counts()? else { break };
            if self.rest.starts_with('+') {
                let reason = "this `+` makes the repeat possessive in Python, and repeats it again \
                              in Rust; write `a*(?!a)` for the one and `(?:a*)+` for the other";
                return self.invalid(self.rest, reason);
            }
            let is_marked_lazy = self.eat("?");
            if is_marked_lazy && self.dialect.is_terminal {
                let reason = "it depends on a lexer; exclude the closing text instead";
                return self.unsupported(at, "lazy quantifier", reason);
            }
            let body = match atom {
                Atom::Char(c) => Regex::Text(c.into()),
                Atom::Other(regex) => regex,
            };
            atom = Atom::Other(body.repeat(counts, is_marked_lazy != self.flags.swaps_greed));
            self.skip_ignored()?;
        }
        Ok(atom)
    }

    fn counts(&mut self) -> Parsed<Option<Counts>> {
        let counts = match self.rest.as_bytes().first() {
            Some(b'*') => Counts::ANY,
            Some(b'+') => Counts::at_least(1),
            Some(b'?') => Counts::at_most(1),
            Some(b'{') => return self.braces(),
            _ => return Ok(None),
        };
        self.rest = &self.rest[1..];
        Ok(Some(counts))
    }

    /// Reads `{n}`, `{n,}`, `{,n}` or `{n,m}`. Any other brace is left, to be read as itself.
    fn braces(&mut self) -> Parsed<Option<Counts>> {
        let at = self.rest;
        let after = at[1..].trim_start_matches(|c| matches!(c, '0'..='9' | ',' | ' '));
        let inside = &at[1..at.len() - after.len()];
        let (Some(after), Some(counts)) = (after.strip_prefix('}'), counts_in(inside)) else {
            return Ok(None);
        };
        match self.dialect.native {
            _ if !inside.contains(' ') => {}
            Some(Engine::Rust) => {}
            Some(Engine::JavaScript) => return Ok(None),
            None => {
                let reason = "with a space inside, this is a count in Rust and plain text in \
                              Python and JavaScript; remove the space, or write `\\{`";
                return self.invalid(at, reason);
            }
        }
        if counts.is_empty() {
            return self.invalid(at, "the least count is above the greatest");
        }
        self.rest = after;
        Ok(Some(counts))
    }

    /// Skips comments, and under the `x` flag blanks.
    fn skip_ignored(&mut self) -> Parsed<()> {
        loop {
            let at = self.rest;
            if self.eat("(?#") {
                self.take_while(|c| c != ')');
                self.take(at, "this comment is never closed")?;
            } else if !self.flags.is_verbose {
                return Ok(());
            } else if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if self.take_while(char::is_whitespace).is_empty() {
                return Ok(());
            }
        }
    }

    /// Runs `read` one level further down.
    pub(super) fn nested<T>(
        &mut self,
        at: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let (what, limit) = ("levels of nesting in a regex", self.dialect.max_nesting);
        if self.depth == limit {
            return self.fail(at, CompileErrorKind::over_fixed_limit(what, limit));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[inline]
    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn take(&mut self, at: &str, reason_if_none: &'static str) -> Parsed<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next.map_or_else(|| self.invalid(at, reason_if_none), Ok)
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let all = self.rest;
        self.rest = all.trim_start_matches(wanted);
        &all[..all.len() - self.rest.len()]
    }

    pub(super) fn invalid<T>(&self, at: &str, reason: &'static str) -> Parsed<T> {
        let offset = self.text[..self.text.len() - at.len()].chars().count();
        self.fail(at, CompileErrorKind::InvalidPattern { offset, reason })
    }

    /// A schema's error names `pattern` as the keyword, so the reason must name the construct.
    pub(super) fn unsupported<T>(
        &self,
        at: &str,
        keyword: &'static str,
        reason: &'static str,
    ) -> Parsed<T> {
        self.fail(at, CompileErrorKind::Unsupported { keyword, reason })
    }

    fn fail<T>(&self, at: &str, kind: CompileErrorKind) -> Parsed<T> {
        Err(Fault { at: self.text.len() - at.len(), kind })
    }
}

/// Parses what stands between braces, if it is a count. A number beyond `u32` means no bound.
fn counts_in(inside: &str) -> Option<Counts> {
    let number = |digits: &str, if_absent| match digits.trim() {
        "" => if_absent,
        digits if digits.contains([' ', ',']) => None,
        digits => Some(digits.parse().unwrap_or(u32::MAX)),
    };
    match inside.split_once(',') {
        None => number(inside, None).map(|count| Counts { min: count, max: count }),
        Some((min, max)) => {
            Some(Counts { min: number(min, Some(0))?, max: number(max, Some(u32::MAX))? })
        }
    }
}
