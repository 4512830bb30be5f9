//! The lexical syntax that GBNF and Lark share: blanks, literals, repeat counts and brackets.

use super::source::{Parsed, Source};
use crate::util::counts::Counts;

/// A safety limit for the stack: every later pass recurses as deep as brackets nest.
const MAX_NESTING: usize = 64;

/// The ways in which GBNF and Lark differ.
pub(super) struct Dialect {
    pub(super) comment_starts: &'static [&'static str],
    /// What a backslash and this character stand for, apart from the hexadecimal escapes.
    pub(super) escape: fn(char) -> Option<char>,
    pub(super) multiline_strings: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'s> {
    pub(super) source: &'s Source<'s>,
    dialect: &'static Dialect,
    rest: &'s str,
    /// How many brackets are open. Inside a bracket, a line end does not end the definition.
    depth: usize,
}

impl<'s> Scanner<'s> {
    pub(super) fn new(source: &'s Source<'s>, dialect: &'static Dialect) -> Self {
        Self { source, dialect, rest: source.text(), depth: 0 }
    }

    pub(super) fn at(&self) -> usize {
        self.source.text().len() - self.rest.len()
    }

    pub(super) fn rest(&self) -> &'s str {
        self.rest
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.rest = &self.rest[c.len_utf8()..])
    }

    pub(super) fn take(&mut self, bytes: usize) -> &'s str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    #[inline]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Like [`Self::eat`], with the blanks on both sides.
    #[inline]
    pub(super) fn eat_symbol(&mut self, symbol: &str) -> bool {
        self.skip_blanks();
        let found = self.eat(symbol);
        if found {
            self.skip_blanks();
        }
        found
    }

    pub(super) fn expect_symbol(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat_symbol(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    pub(super) fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.peek() {
            None => "the end of the grammar".to_owned(),
            Some('\n') => "the end of the line".to_owned(),
            Some(c) => format!("{c:?}"),
        };
        self.source.invalid(self.at(), format!("expected {what}, found {found}"))
    }

    /// Skips spaces and comments, but not a line end that finishes the definition.
    pub(super) fn skip_blanks(&mut self) {
        self.skip(self.depth > 0);
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip(true);
    }

    fn skip(&mut self, lines: bool) {
        loop {
            match self.rest.as_bytes().first() {
                Some(b' ' | b'\t' | b'\r') => self.take(1),
                Some(b'\n') if lines => self.take(1),
                Some(b'#' | b'/') if self.is_at_comment() => self.take_while(|c| c != '\n'),
                _ => return,
            };
        }
    }

    fn is_at_comment(&self) -> bool {
        self.dialect.comment_starts.iter().any(|start| self.rest.starts_with(start))
    }

    /// Takes the `|` before another alternative, which may begin a later line.
    pub(super) fn eat_bar(&mut self) -> bool {
        let mut ahead = *self;
        ahead.skip_lines();
        let found = ahead.eat("|");
        if found {
            *self = ahead;
        }
        found
    }

    pub(super) fn end_definition(&mut self) -> Parsed<()> {
        self.skip_blanks();
        if self.peek().is_some_and(|c| c != '\n') {
            return self.expected("the end of the line");
        }
        self.skip_lines();
        Ok(())
    }

    /// Takes an opening bracket.
    pub(super) fn open(&mut self) -> Parsed<()> {
        if self.depth == MAX_NESTING {
            return self.source.over_limit(self.at(), "levels of brackets", MAX_NESTING);
        }
        self.depth += 1;
        self.next();
        Ok(())
    }

    pub(super) fn close(&mut self, bracket: &str, opened_at: usize) -> Parsed<()> {
        self.skip_blanks();
        self.depth -= 1;
        if self.eat(bracket) {
            return Ok(());
        }
        self.source.invalid(opened_at, format!("this bracket has no matching `{bracket}`"))
    }

    pub(super) fn number(&mut self) -> Parsed<u32> {
        let at = self.at();
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => self.expected("a number"),
            digits => match digits.parse() {
                Ok(number) if number < u32::MAX => Ok(number),
                _ => self.source.invalid(at, "this number is too large"),
            },
        }
    }

    /// One of `?`, `*`, `+`, `{m}`, `{m,}`, `{,n}` and `{m,n}`, if one is next.
    pub(super) fn quantifier(&mut self) -> Parsed<Option<Counts>> {
        self.skip_blanks();
        let counts = match self.peek() {
            Some('?') => Counts::at_most(1),
            Some('*') => Counts::ANY,
            Some('+') => Counts::at_least(1),
            Some('{') => return self.braces().map(Some),
            _ => return Ok(None),
        };
        self.next();
        Ok(Some(counts))
    }

    fn braces(&mut self) -> Parsed<Counts> {
        let at = self.at();
        self.expect_symbol("{")?;
        let min = if self.peek() == Some(',') { 0 } else { self.number()? };
        let max = if !self.eat_symbol(",") {
            min
        } else if self.peek() == Some('}') || self.eat("-1") {
            Counts::ANY.max
        } else {
            self.number()?
        };
        self.expect_symbol("}")?;
        self.counts(at, min, max)
    }

    pub(super) fn counts(&self, at: usize, min: u32, max: u32) -> Parsed<Counts> {
        self.ordered(at, min, max).map(|(min, max)| Counts { min, max })
    }

    pub(super) fn ordered(&self, at: usize, first: u32, last: u32) -> Parsed<(u32, u32)> {
        if first > last {
            return self.source.invalid(at, "this range ends before it starts");
        }
        Ok((first, last))
    }

    /// A literal in double quotes.
    pub(super) fn string(&mut self) -> Parsed<String> {
        let opened_at = self.at();
        if !self.eat("\"") {
            return self.expected("a string");
        }
        let mut text = String::new();
        loop {
            let multiline = self.dialect.multiline_strings;
            text.push_str(self.take_while(|c| c != '"' && c != '\\' && (multiline || c != '\n')));
            match self.next() {
                Some('"') => return Ok(text),
                Some('\\') => text.push(self.escaped_char()?),
                _ => return self.source.invalid(opened_at, "this string is never closed"),
            }
        }
    }

    /// Like [`Self::escape`], but joins a surrogate pair.
    fn escaped_char(&mut self) -> Parsed<char> {
        let at = self.at() - 1;
        let mut code = self.escape()?;
        if (0xD800..0xDC00).contains(&code)
            && self.eat("\\")
            && let low @ 0xDC00..0xE000 = self.escape()?
        {
            code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        }
        char::from_u32(code)
            .map_or_else(|| self.source.invalid(at, "half a surrogate pair is no character"), Ok)
    }

    /// The code point of an escape whose backslash has been taken.
    pub(super) fn escape(&mut self) -> Parsed<u32> {
        let at = self.at() - 1;
        let length = match self.next() {
            Some('x') => 2,
            Some('u') => 4,
            Some('U') => 8,
            other => match other.and_then(self.dialect.escape) {
                Some(c) => return Ok(c.into()),
                None => return self.source.invalid(at, r"unknown escape; a backslash is `\\`"),
            },
        };
        match (0..length).try_fold(0, |code, _| Some(code << 4 | self.next()?.to_digit(16)?)) {
            Some(code) if code <= char::MAX.into() => Ok(code),
            Some(_) => self.source.invalid(at, "this escape lies beyond Unicode"),
            None => self.source.invalid(at, format!("expected {length} hexadecimal digits")),
        }
    }
}
