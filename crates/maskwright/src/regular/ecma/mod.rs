//! Parses ECMA-262 patterns.
//!
//! A pattern means what it does under the `u` flag. What that flag forbids is read as Annex B
//! reads it (`\_`, a lone `{`, `[\w-.]`), unless other dialects give it another meaning (`\A`,
//! `[[:alpha:]]`, `{,3}`): then its author's intent is unknown, and it is refused.

mod chars;

use regex_syntax::hir::Look;

use self::chars::Chars;
use super::budget::Budget;
use super::char_set::{CodeRange, LAST_CODE};
use super::pattern::{Assertion, Direction, Node, Pattern};
use crate::error::CompileErrorKind;
use crate::util::counts::Counts;

/// Every later pass recurses as deep as groups nest. This depth fits 1 MB of stack unoptimized.
const MAX_NESTING: usize = 32;

/// What a byte of pattern costs in all the passes before determinization.
const STEPS_PER_BYTE: usize = 16;

const NOT_LINE_END: &[CodeRange] = &[(0, 0x09), (0x0B, 0x0C), (0x0E, 0x2027), (0x202A, LAST_CODE)];

type Parsed<T> = Result<T, CompileErrorKind>;

pub(super) fn parse(text: &str, budget: &Budget) -> Parsed<(Pattern, Node)> {
    budget.spend(text.len().saturating_mul(STEPS_PER_BYTE))?;
    let mut parser =
        Parser { text, rest: text, budget, pattern: Pattern::new(), saw_empty_class: false };
    let root = parser.disjunction(0)?;
    if !parser.rest.is_empty() {
        return parser.fail(parser.rest, "this `)` closes no group");
    }
    Ok((parser.pattern, root))
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    budget: &'a Budget,
    pattern: Pattern,
    saw_empty_class: bool,
}

impl<'a> Parser<'a> {
    fn disjunction(&mut self, depth: usize) -> Parsed<Node> {
        if depth > MAX_NESTING {
            let what = "nested groups in a pattern";
            return Err(CompileErrorKind::LimitExceeded { what, limit: MAX_NESTING });
        }
        let first = self.alternative(depth)?;
        if !self.rest.starts_with('|') {
            return Ok(first);
        }
        let mut options = vec![first];
        while self.eat("|") {
            options.push(self.alternative(depth)?);
        }
        Ok(self.pattern.choice(options, self.budget)?)
    }

    fn alternative(&mut self, depth: usize) -> Parsed<Node> {
        let mut items = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if let Some(anchor) = self.anchor() {
                items.push(self.pattern.boundary(anchor, self.budget)?);
                continue;
            }
            items.push(match (self.atom(depth)?, self.quantifier()?) {
                (atom, Some(count)) => Node::Repeat(Box::new(atom), count),
                (atom, None) => atom,
            });
        }
        Ok(Node::sequence(items))
    }

    fn anchor(&mut self) -> Option<Look> {
        let anchors = [
            ("^", Look::Start),
            ("$", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        anchors.into_iter().find(|(spelling, _)| self.eat(spelling)).map(|(_, look)| look)
    }

    fn atom(&mut self, depth: usize) -> Parsed<Node> {
        let at = self.rest;
        if self.quantifier()?.is_some() {
            return self.fail(at, "there is nothing here to repeat");
        }
        let chars = match self.take(at, "expected a character")? {
            '(' => return self.group(at, depth),
            '.' => return Ok(self.pattern.char_in(NOT_LINE_END)),
            '[' => Chars::Set(self.class(at)?),
            ']' if self.saw_empty_class => {
                return self
                    .fail(at, r"`[]` and `[^]` are whole classes; write `\]` for a bracket");
            }
            '\\' if self.rest.starts_with(|c| matches!(c, '1'..='9' | 'k')) => {
                return unsupported("back-references are not regular; spell out the alternatives");
            }
            '\\' => self.escape(at)?,
            literal => Chars::One(literal.into()),
        };
        Ok(match chars {
            Chars::One(code) => self.pattern.char_in(&[(code, code)]),
            Chars::Set(ranges) => self.pattern.char_in(&ranges),
        })
    }

    fn group(&mut self, at: &str, depth: usize) -> Parsed<Node> {
        let look = if self.eat("?") { self.group_kind(at)? } else { None };
        let body = self.disjunction(depth + 1)?;
        if !self.eat(")") {
            return self.fail(at, "this group is never closed");
        }
        Ok(match look {
            Some((direction, negated)) => {
                Node::Assert(Assertion { look: self.pattern.look(direction, body), negated })
            }
            None => body,
        })
    }

    /// Reads what follows `(?`. For a look-around, returns its direction and whether it is negated.
    fn group_kind(&mut self, at: &str) -> Parsed<Option<(Direction, bool)>> {
        for (opener, direction, negated) in [
            ("=", Direction::Ahead, false),
            ("!", Direction::Ahead, true),
            ("<=", Direction::Behind, false),
            ("<!", Direction::Behind, true),
        ] {
            if self.eat(opener) {
                return Ok(Some((direction, negated)));
            }
        }
        // Python's `(?P<name>` is not ECMA-262, but it means nothing else anywhere.
        if self.eat("<") || self.eat("P<") {
            let name = self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '$'));
            if name.is_empty() || !self.eat(">") {
                return self.fail(at, "expected a group name and `>`");
            }
        } else if self.rest.starts_with(['i', 'm', 's', '-']) {
            return unsupported("inline flags such as `(?i)`; write both cases, as in `[Aa]`");
        } else if !self.eat(":") {
            return self.fail(at, "ECMA-262 has no such kind of group");
        }
        Ok(None)
    }

    fn quantifier(&mut self) -> Parsed<Option<Counts>> {
        let count = if self.eat("*") {
            Some(Counts::ANY)
        } else if self.eat("+") {
            Some(Counts::at_least(1))
        } else if self.eat("?") {
            Some(Counts::at_most(1))
        } else {
            self.braces()?
        };
        // Laziness changes which match is found, not whether there is one.
        if count.is_some() {
            self.eat("?");
        }
        Ok(count)
    }

    /// Reads `{n}`, `{n,}` or `{n,m}`. Any other brace is left, to be read as itself.
    fn braces(&mut self) -> Parsed<Option<Counts>> {
        let at = self.rest;
        if !self.eat("{") {
            return Ok(None);
        }
        let min = self.decimal();
        let max = if self.eat(",") { self.decimal() } else { min };
        match (min, max, self.eat("}")) {
            (Some(min), Some(max), true) if min > max => {
                self.fail(at, "the least count is above the greatest")
            }
            (Some(min), max, true) => Ok(Some(Counts { min, max: max.unwrap_or(u32::MAX) })),
            (None, Some(_), true) => self.fail(at, "`{,n}` is no count in ECMA-262; write `{0,n}`"),
            _ => {
                self.rest = at;
                Ok(None)
            }
        }
    }

    fn decimal(&mut self) -> Option<u32> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, at: &str, reason_if_none: &'static str) -> Parsed<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next.map_or_else(|| self.fail(at, reason_if_none), Ok)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let all = self.rest;
        self.rest = all.trim_start_matches(wanted);
        &all[..all.len() - self.rest.len()]
    }

    /// `at` is the rest of the pattern, from the fault on.
    fn fail<T>(&self, at: &str, reason: &'static str) -> Parsed<T> {
        let offset = self.text[..self.text.len() - at.len()].chars().count();
        Err(CompileErrorKind::InvalidPattern { offset, reason })
    }
}

fn unsupported<T>(reason: &'static str) -> Parsed<T> {
    Err(CompileErrorKind::Unsupported { keyword: "pattern", reason })
}
