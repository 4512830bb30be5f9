//! Classes in square brackets.
//!
//! The engines differ on where one ends. To Rust a `[` inside opens another class, and `&&`, `--`
//! and `~~` are operators; to the others they are characters. To JavaScript `[]` and `[^]` are whole
//! classes; to the others that `]` is a member. So each class is first scanned to see which
//! readings make sense, and then read in one of them.

use super::class::{Class, Side};
use super::dialect::Engine;
use super::escapes::Escape;
use super::reader::{Parsed, Reader};
use crate::regular::char_set::{self, CodeRange};

const OPERATORS: [&str; 3] = ["&&", "--", "~~"];
const QUANTIFIERS: [char; 4] = ['*', '+', '?', '{'];

/// A scan that finds no closing bracket has read the rest of the regex, and is charged for that. An
/// estimate; check it with the `limits` example.
const SCANNED_BYTES_PER_STEP: usize = 8;

/// What Rust's reading of a class has beyond a list of members.
#[derive(Default)]
struct SetSyntax {
    is_nested: bool,
    has_operator: bool,
    /// As in `[a-z&&[^b]]`, which nobody writes to mean `&` and `[`.
    has_bracketed_operand: bool,
    /// As in `[^[\]]*]`, which to the others is a repeated class and a bracket.
    repeats_first_bracket: bool,
}

impl Reader<'_> {
    /// Reads what follows a `[`.
    pub(super) fn bracketed(&mut self, at: &str) -> Parsed<Class> {
        if self.uses_sets(at)? {
            return self.set_expression(at);
        }
        let negated = self.eat("^");
        let class = if self.is_empty_class(at, negated)? {
            Class::Exact(Vec::new())
        } else {
            self.members(at, false, true)?
        };
        self.eat("]");
        Ok(class.negated_if(negated))
    }

    /// Whether to read the class as Rust does.
    fn uses_sets(&self, at: &str) -> Parsed<bool> {
        if self.dialect.native == Some(Engine::JavaScript) {
            return Ok(false);
        }
        let Some(syntax) = SetSyntax::of(self.rest) else {
            self.meter.spend(self.rest.len() / SCANNED_BYTES_PER_STEP)?;
            return Ok(false);
        };
        let is_native = self.dialect.native == Some(Engine::Rust);
        match syntax {
            SetSyntax { is_nested: false, has_operator: false, .. } => Ok(false),
            SetSyntax { has_bracketed_operand: true, .. } => Ok(true),
            SetSyntax { has_operator: true, .. }
            | SetSyntax { repeats_first_bracket: false, .. }
                if is_native =>
            {
                Ok(true)
            }
            SetSyntax { is_nested: true, .. } => self.invalid(
                at,
                "a `[` in this class opens another in Rust, and is a character in Python and \
                 JavaScript; list the members in one class, or write `\\[`",
            ),
            SetSyntax { .. } => self.invalid(
                at,
                "`&&`, `--` and `~~` are set operators in Rust, and characters in Python and \
                 JavaScript; put the right operand in brackets, or escape the characters",
            ),
        }
    }

    /// Whether the class is JavaScript's `[]` or `[^]`, with its `]` next.
    fn is_empty_class(&self, at: &str, negated: bool) -> Parsed<bool> {
        let Some(after) = self.rest.strip_prefix(']') else { return Ok(false) };
        let mut brackets = unescaped(after).filter(|rest| rest.starts_with(['[', ']']));
        // If the next bracket is a `]`, it must close this class, so the first `]` is a member.
        let Some(opener) = brackets.next() else { return Ok(true) };
        if opener.starts_with(']') {
            return Ok(false);
        }
        if self.dialect.native == Some(Engine::JavaScript)
            || (negated && after.starts_with(QUANTIFIERS))
            || !brackets.any(|rest| rest.starts_with(']'))
        {
            return Ok(true);
        }
        // JavaScript's reading would hold a `[]`, which nothing matches.
        if !negated || opener.starts_with("[]") {
            return Ok(false);
        }
        let reason = "`[^]` is any character in JavaScript, and begins a class without `]` in \
                      Python and Rust; write `[\\s\\S]` or `[^\\]`";
        self.invalid(at, reason)
    }

    /// Rust's operators have one precedence, and apply from the left.
    fn set_expression(&mut self, at: &str) -> Parsed<Class> {
        let negated = self.eat("^");
        let mut class = self.members(at, true, true)?;
        while let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator)) {
            let right = self.members(at, true, false)?;
            // Each side is worked out now, so that a chain of operators does not nest.
            let without = |left: Class, right: Class| !Class::union([!left, right]);
            let result = match operator {
                "&&" => without(class, !right),
                "--" => without(class, right),
                _ => Class::union([without(class.clone(), right.clone()), without(right, class)]),
            };
            let surely = result.ranges(Side::Surely, self.meter)?.into_owned();
            class = Class::between(surely, result.ranges(Side::Possibly, self.meter)?.into_owned());
        }
        self.eat("]");
        Ok(class.negated_if(negated))
    }

    /// Reads up to a `]` or, with `has_sets`, an operator. At the start of a class, those are
    /// ordinary members.
    fn members(&mut self, class_at: &str, has_sets: bool, mut is_start: bool) -> Parsed<Class> {
        let (mut ranges, mut classes) = (Vec::new(), Vec::new());
        let is_at_operator =
            |rest: &str| has_sets && OPERATORS.iter().any(|operator| rest.starts_with(operator));
        while has_sets && is_start && self.eat("-") {
            ranges.push((0x2D, 0x2D));
        }
        is_start &= ranges.is_empty();
        while is_start || !(self.rest.starts_with(']') || is_at_operator(self.rest)) {
            is_start = false;
            let at = self.rest;
            let first = self.member(class_at, has_sets)?;
            // Beside a class, as in `[\w-.]`, a hyphen is itself.
            let is_range = matches!(first, Escape::Code(_))
                && !self.rest.starts_with("-]")
                && !is_at_operator(self.rest)
                && self.eat("-");
            let last = is_range.then(|| self.member(class_at, false)).transpose()?;
            match (first, last) {
                (Escape::Code(first), Some(Escape::Code(last))) if first > last => {
                    return self.invalid(at, "this range runs backwards");
                }
                (Escape::Code(first), Some(Escape::Code(last))) => ranges.push((first, last)),
                (Escape::Code(code), Some(Escape::Class(class))) => {
                    ranges.extend([(code, code), (0x2D, 0x2D)]);
                    classes.push(class);
                }
                (Escape::Code(code), None) => ranges.push((code, code)),
                (Escape::Class(class), _) => {
                    classes.push(class);
                    if !is_at_operator(self.rest) && self.eat("-") {
                        ranges.push((0x2D, 0x2D));
                    }
                }
            }
        }
        let listed = self.with_case(ranges)?;
        Ok(if classes.is_empty() {
            listed
        } else {
            Class::union([listed].into_iter().chain(classes))
        })
    }

    fn member(&mut self, class_at: &str, may_nest: bool) -> Parsed<Escape> {
        let at = self.rest;
        if let Some((name, after)) = posix_class(at) {
            self.rest = after;
            let Some(ranges) = posix_ranges(name.trim_start_matches('^')) else {
                return self.invalid(at, "there is no such POSIX class");
            };
            return Ok(Escape::Class(self.with_case(ranges)?.negated_if(name.starts_with('^'))));
        }
        match self.take(class_at, "this class is never closed")? {
            '\\' => self.escape(at),
            '[' if may_nest => self.nested(at, |inner| inner.set_expression(at)).map(Escape::Class),
            c if self.flags.is_verbose && c.is_whitespace() && !class_at.starts_with("[ ]") => {
                let reason = "under the `x` flag, Python keeps a blank in a class and Rust drops \
                              it; escape it, as in `\\ `, or remove it";
                self.invalid(at, reason)
            }
            literal => Ok(Escape::Code(literal.into())),
        }
    }
}

impl SetSyntax {
    /// Scans what follows a `[`. `None` if Rust would find the class unclosed.
    fn of(text: &str) -> Option<Self> {
        // The length of what is left after a class's `^` and leading `]`.
        let body = |text: &str| {
            let text = text.strip_prefix('^').unwrap_or(text);
            text.strip_prefix(']').unwrap_or(text).len()
        };
        let (mut syntax, mut depth, mut has_closed) = (Self::default(), 1, false);
        let mut resume = body(text);
        for rest in unescaped(text) {
            match rest.as_bytes() {
                _ if rest.len() > resume => {}
                [b'[', ..] => match posix_class(rest) {
                    Some((_, after)) => resume = after.len(),
                    None => (syntax.is_nested, depth, resume) = (true, depth + 1, body(&rest[1..])),
                },
                [b']', ..] if depth == 1 => return Some(syntax),
                [b']', ..] => {
                    syntax.repeats_first_bracket |=
                        !has_closed && rest[1..].starts_with(QUANTIFIERS);
                    (depth, has_closed) = (depth - 1, true);
                }
                // With nothing after them, as in `[+--]`, they are no operator.
                [first @ (b'&' | b'-' | b'~'), second, next, ..]
                    if first == second && *next != b']' =>
                {
                    syntax.has_operator = true;
                    syntax.has_bracketed_operand |= *next == b'[';
                }
                _ => {}
            }
        }
        None
    }
}

/// The text from each ASCII character on, except backslashes and those that they escape.
fn unescaped(text: &str) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    text.bytes().enumerate().filter_map(move |(index, byte)| {
        let is_plain = !is_escaped && byte != b'\\' && byte.is_ascii();
        is_escaped = !is_escaped && byte == b'\\';
        is_plain.then(|| &text[index..])
    })
}

/// The name in a leading `[:name:]` or `[:^name:]`, and the text after it.
fn posix_class(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("[:")?;
    let after = inside.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^');
    let name = &inside[..inside.len() - after.len()];
    Some((name, after.strip_prefix(":]").filter(|_| !name.is_empty())?))
}

fn posix_ranges(name: &str) -> Option<Vec<CodeRange>> {
    regex_syntax::ast::ClassAsciiKind::from_name(name)?;
    Some(char_set::known(&format!("[[:{name}:]]")))
}
