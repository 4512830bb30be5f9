//! Finds where a text leaves a grammar, and what could have come there.

use std::fmt;

use maskwright::{Grammar, MatchError, Matcher};

use crate::bytewise;
use crate::terminal::{printable, quoted};

/// With more choices than this, each is shown as one character rather than spelled out.
const MAX_SPELLED_CHOICES: usize = 8;
/// How much of a choice is spelled out.
const MAX_SPELLED_BYTES: usize = 40;
/// How many characters of the line are shown on each side of the place.
const EXCERPT_CHARACTERS: usize = 36;

/// The place where a text goes wrong.
pub struct Refusal<'t> {
    before: &'t str,
    after: &'t str,
    expected: Vec<String>,
}

impl<'t> Refusal<'t> {
    /// `None` if the text could be generated. The grammar's tokens must be single bytes.
    pub fn find(grammar: &Grammar, text: &'t str) -> Result<Option<Self>, MatchError> {
        let mut matcher = grammar.matcher();
        let accepted = bytewise::feed(&mut matcher, text.as_bytes())?;
        if accepted == text.len() && matcher.can_stop() {
            return Ok(None);
        }
        let (before, after) = text.split_at(text.floor_char_boundary(accepted));
        if before.len() < accepted {
            matcher.reset();
            bytewise::feed(&mut matcher, before.as_bytes())?;
        }
        Ok(Some(Self { before, after, expected: expected(&mut matcher)? }))
    }
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.before.matches('\n').count() + 1;
        let left = self.before.rsplit('\n').next().unwrap_or_default();
        let right = self.after.lines().next().unwrap_or_default();
        let column = left.chars().count() + 1;
        let found = match self.after.chars().next() {
            Some(character) => quoted(character.to_string()),
            None => "the end of the text".into(),
        };
        let expected = match self.expected.as_slice() {
            [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
            only => only.concat(),
        };
        writeln!(f, "line {line}, column {column}: found {found}, expected {expected}")?;

        let hidden = (column - 1).saturating_sub(EXCERPT_CHARACTERS);
        let left = printable(String::from_iter(left.chars().skip(hidden)));
        let right = printable(String::from_iter(right.chars().take(EXCERPT_CHARACTERS)));
        write!(f, "  {left}{right}\n  {}^", " ".repeat(left.chars().count()))
    }
}

fn expected(matcher: &mut Matcher) -> Result<Vec<String>, MatchError> {
    let mut bytes = bytewise::allowed(matcher)?;
    // Between JSON's tokens, whitespace is never what was missing.
    if bytes.contains(&b'\n') {
        bytes.retain(|byte| !byte.is_ascii_whitespace());
    }
    let mut choices = if bytes.len() <= MAX_SPELLED_CHOICES {
        bytes.iter().map(|&byte| spell_out(matcher.clone(), byte)).collect::<Result<_, _>>()?
    } else {
        ranges(&bytes)
    };
    choices.extend(matcher.can_stop().then(|| "the end of the text".into()));
    Ok(choices)
}

/// A byte and those that must follow it, such as the rest of a key.
fn spell_out(mut matcher: Matcher, first: u8) -> Result<String, MatchError> {
    let mut text = vec![first];
    bytewise::feed(&mut matcher, &text)?;
    while !matcher.can_stop()
        && text.len() < MAX_SPELLED_BYTES
        && let &[only] = bytewise::allowed(&mut matcher)?.as_slice()
    {
        bytewise::feed(&mut matcher, &[only])?;
        text.push(only);
    }
    Ok(quoted(text))
}

fn ranges(bytes: &[u8]) -> Vec<String> {
    let (ascii, others) = bytes.split_at(bytes.partition_point(u8::is_ascii));
    let mut ranges = Vec::new();
    for run in ascii.chunk_by(|a, b| a + 1 == *b) {
        match *run {
            [first, _, .., last] => {
                ranges.push(format!("{} to {}", quoted([first]), quoted([last])))
            }
            _ => ranges.extend(run.iter().map(|&byte| quoted([byte]))),
        }
    }
    ranges.extend((!others.is_empty()).then(|| "a character beyond ASCII".into()));
    ranges
}
