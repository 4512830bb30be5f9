//! Classes and escapes: the parts of a pattern that stand for one character.

use super::{Parsed, Parser};
use crate::regular::char_set::{self, ASCII_WORD, CodeRange, LAST_CODE};

const DIGIT: &[CodeRange] = &[(0x30, 0x39)];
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

/// What an escape or a member of a class stands for.
pub(super) enum Chars {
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
    pub(super) fn class(&mut self, at: &str) -> Parsed<Vec<CodeRange>> {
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
    pub(super) fn escape(&mut self, at: &str) -> Parsed<Chars> {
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

    fn take_bytes(&mut self, count: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(count)?;
        Some(taken)
    }

    fn braced(&mut self) -> Option<&'a str> {
        let inside;
        (inside, self.rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        Some(inside)
    }
}

fn hexadecimal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
