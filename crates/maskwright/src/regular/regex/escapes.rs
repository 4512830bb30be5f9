//! What follows a backslash and stands for one character.

use super::class::Class;
use super::reader::{Parsed, Reader};
use crate::regular::char_set::{self, LAST_CODE};

/// The work of finding a property by name, besides copying its ranges. An estimate; check it with
/// the `limits` example.
const STEPS_PER_PROPERTY: usize = 500;

pub(super) enum Escape {
    /// A code point, which may be half of a surrogate pair.
    Code(u32),
    Class(Class),
}

impl<'a> Reader<'a> {
    /// Reads what follows a backslash. Assertions and back-references do not come here.
    pub(super) fn escape(&mut self, at: &str) -> Parsed<Escape> {
        let letter = self.take(at, "the regex ends in a backslash")?;
        if let Some(class) = self.flags.shorthands.class(letter) {
            return Ok(Escape::Class(class));
        }
        let code = match letter {
            'p' | 'P' => return self.property(at, letter == 'P').map(Escape::Class),
            'a' => Some(0x07),
            'b' => Some(0x08),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            'c' => self.take_bytes(1).and_then(|letter| {
                letter.bytes().find(u8::is_ascii_alphabetic).map(|byte| u32::from(byte % 32))
            }),
            'x' | 'u' | 'U' if self.rest.starts_with('{') => self.braced().and_then(hexadecimal),
            'x' => match self.take_bytes(2).and_then(hexadecimal) {
                Some(0x80..) if self.flags.matches_bytes => return self.refuse_bytes(at),
                code => code,
            },
            'u' => self.utf16_escape(),
            'U' => self.take_bytes(8).and_then(hexadecimal),
            '0'..='7' => letter.to_digit(8).map(|first| self.octal(first)),
            _ if letter.is_ascii_alphanumeric() => {
                return self.invalid(at, r"there is no such escape; a backslash is `\\`");
            }
            _ => Some(letter.into()),
        };
        code.map(Escape::Code)
            .map_or_else(|| self.invalid(at, "this escape names no character"), Ok)
    }

    /// Whether the backslash just read begins `\1` or `\k<name>`. Three octal digits are a code.
    pub(super) fn is_at_back_reference(&self) -> bool {
        match self.rest.as_bytes() {
            [b'1'..=b'3', b'0'..=b'7', b'0'..=b'7', ..] => false,
            bytes => matches!(bytes, [b'1'..=b'9' | b'k', ..]),
        }
    }

    pub(super) fn refuse_back_reference<T>(&self, at: &str) -> Parsed<T> {
        let reason = "back-references are not regular; spell out the alternatives";
        self.unsupported(at, "back-reference", reason)
    }

    pub(super) fn refuse_bytes<T>(&self, at: &str) -> Parsed<T> {
        self.unsupported(at, "(?-u)", "without Unicode, this could match bytes that are not UTF-8")
    }

    /// `\pL`, `\p{Letter}` or `\p{Script=Greek}`.
    fn property(&mut self, at: &str, negated: bool) -> Parsed<Class> {
        let name = if self.rest.starts_with('{') { self.braced() } else { self.take_bytes(1) };
        // Case is ignored before anything is negated, so `!=` cannot be left to the look-up.
        let unequal = name.filter(|name| name.contains("!=")).map(|name| name.replacen('!', "", 1));
        let Some(ranges) = unequal.as_deref().or(name).and_then(char_set::property) else {
            return self.invalid(at, r"expected a Unicode property, as in `\p{Letter}`");
        };
        self.meter.spend(STEPS_PER_PROPERTY + 2 * ranges.len())?;
        Ok(self.with_case(ranges)?.negated_if(negated != unequal.is_some()))
    }

    /// Four digits, or two such escapes that make a surrogate pair.
    fn utf16_escape(&mut self) -> Option<u32> {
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
    let code = u32::from_str_radix(digits, 16).ok()?;
    (code <= LAST_CODE && !digits.starts_with('+')).then_some(code)
}
