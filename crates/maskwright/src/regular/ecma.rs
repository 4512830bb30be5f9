//! Parses ECMA-262 patterns.
//!
//! A pattern means what it does under the `u` flag. What that flag forbids is read as Annex B
//! reads it (`\_`, a lone `{`, `[\w-.]`), unless other dialects give it another meaning (`\A`,
//! `[[:alpha:]]`, `{,3}`): then its author's intent is unknown, and it is refused.

use regex_syntax::hir::Look;

use super::budget::Budget;
use super::char_set::{self, ASCII_WORD, CodeRange, LAST_CODE};
use super::pattern::{Assertion, Direction, Node, Pattern};
use crate::error::CompileErrorKind;
use crate::util::counts::Counts;

/// Every later pass recurses as deep as groups nest. This depth fits 1 MB of stack unoptimized.
const MAX_NESTING: usize = 32;

/// What a byte of pattern costs in all the passes before determinization.
const STEPS_PER_BYTE: usize = 16;

const DIGIT: &[CodeRange] = &[(0x30, 0x39)];
const NOT_LINE_END: &[CodeRange] = &[(0, 0x09), (0x0B, 0x0C), (0x0E, 0x2027), (0x202A, LAST_CODE)];
const SPACE: &[CodeRange] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
];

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

/// What an escape or a member of a class stands for.
enum Chars {
    One(u32),
    Set(Vec<CodeRange>),
}

impl Chars {
    fn add_to(self, ranges: &mut Vec<CodeRange>) {
        match self {
            Self::One(code) => ranges.push((code, code)),
            Self::Set(set) => ranges.extend(set),
        }
    }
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

    fn class(&mut self, at: &str) -> Parsed<Vec<CodeRange>> {
        let negated = self.eat("^");
        self.saw_empty_class |= self.rest.starts_with(']');
        let mut ranges = Vec::new();
        while !self.eat("]") {
            let member_at = self.rest;
            let first = self.class_member(at)?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                first.add_to(&mut ranges);
                continue;
            }
            match (first, self.class_member(at)?) {
                (Chars::One(first), Chars::One(last)) if first > last => {
                    return self.fail(member_at, "this range runs backwards");
                }
                (Chars::One(first), Chars::One(last)) => ranges.push((first, last)),
                (first, last) => {
                    for chars in [first, Chars::One('-'.into()), last] {
                        chars.add_to(&mut ranges);
                    }
                }
            }
        }
        char_set::normalize(&mut ranges);
        Ok(if negated { char_set::negate(&ranges) } else { ranges })
    }

    fn class_member(&mut self, class_at: &str) -> Parsed<Chars> {
        let at = self.rest;
        match self.take(class_at, "this class is never closed")? {
            '\\' => self.escape(at),
            '[' if self.at_posix_class() => {
                self.fail(at, "ECMA-262 has no POSIX classes; list the characters, as in `[a-z]`")
            }
            literal => Ok(Chars::One(literal.into())),
        }
    }

    fn at_posix_class(&self) -> bool {
        let Some(name) = self.rest.strip_prefix(':') else { return false };
        let after = name.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^');
        after.len() < name.len() && after.starts_with(":]")
    }

    /// Reads what follows a backslash. Word boundaries and back-references do not come here.
    fn escape(&mut self, at: &str) -> Parsed<Chars> {
        let letter = self.take(at, "the pattern ends in a backslash")?;
        let ranges = match letter {
            'd' | 'D' => DIGIT.to_vec(),
            'w' | 'W' => ASCII_WORD.to_vec(),
            's' | 'S' => SPACE.to_vec(),
            'p' | 'P' => match self.braced().and_then(char_set::property) {
                Some(ranges) => ranges,
                None => return self.fail(at, r"expected a Unicode property, as in `\p{Letter}`"),
            },
            _ => return self.character_escape(at, letter).map(Chars::One),
        };
        self.budget.spend(ranges.len())?;
        Ok(Chars::Set(if letter.is_uppercase() { char_set::negate(&ranges) } else { ranges }))
    }

    fn character_escape(&mut self, at: &str, letter: char) -> Parsed<u32> {
        let code = match letter {
            'b' => Some(0x08),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            'c' => self.take_bytes(1).and_then(|letter| {
                letter.bytes().find(u8::is_ascii_alphabetic).map(|byte| u32::from(byte % 32))
            }),
            'x' => self.take_bytes(2).and_then(hexadecimal),
            'u' => self.unicode_escape(),
            '0'..='7' => letter.to_digit(8).map(|first| self.octal(first)),
            'A' | 'Z' | 'z' => return self.fail(at, "ECMA-262's anchors are `^` and `$`"),
            _ => (!letter.is_ascii_alphanumeric()).then_some(letter.into()),
        };
        code.map_or_else(|| self.fail(at, "ECMA-262 has no such escape"), Ok)
    }

    fn unicode_escape(&mut self) -> Option<u32> {
        if self.rest.starts_with('{') {
            return hexadecimal(self.braced()?).filter(|&code| code <= LAST_CODE);
        }
        let code = hexadecimal(self.take_bytes(4)?)?;
        if let 0xD800..0xDC00 = code
            && let Some((digits, rest)) =
                self.rest.strip_prefix(r"\u").and_then(|after| after.split_at_checked(4))
            && let Some(low @ 0xDC00..0xE000) = hexadecimal(digits)
        {
            self.rest = rest;
            return Some(0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00));
        }
        Some(code)
    }

    /// Reads up to two more digits, while the value fits a byte.
    fn octal(&mut self, mut code: u32) -> u32 {
        for digit in self.rest.chars().map_while(|c| c.to_digit(8)).take(2) {
            if code < 32 {
                code = code * 8 + digit;
                self.rest = &self.rest[1..];
            }
        }
        code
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

    fn take_bytes(&mut self, count: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(count)?;
        Some(taken)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let all = self.rest;
        self.rest = all.trim_start_matches(wanted);
        &all[..all.len() - self.rest.len()]
    }

    fn braced(&mut self) -> Option<&'a str> {
        let inside;
        (inside, self.rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        Some(inside)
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

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
