//! Finds where a text leaves a grammar, and what could have come there.

use std::fmt;

use maskwright::{Grammar, MatchError, Matcher, TokenId};

use crate::speller::Speller;
use crate::terminal::{printable, quoted};

/// With more choices than this, each is shown as one character rather than spelled out.
const MAX_SPELLED_CHOICES: usize = 8;
/// How much of a choice is spelled out.
const MAX_SPELLED_BYTES: usize = 40;
/// How many characters of the line are shown on each side of the place.
const EXCERPT_CHARACTERS: usize = 36;

/// How a text from a file was read, and whether it could be generated.
pub struct Verdict {
    pub text: String,
    pub refusal: Option<Refusal>,
}

impl Verdict {
    /// An editor may have added carriage returns and a final line end, or the grammar may call for
    /// them, so the text is tried both ways. A refusal is that of the reading that got furthest.
    pub fn reach(grammar: &Grammar, speller: &Speller, file: &str) -> Result<Self, MatchError> {
        let texts = [&file.replace("\r\n", "\n"), file];
        let bare = texts.map(|text| text.trim_end_matches(['\r', '\n']));
        let one_less = texts.map(|text| {
            text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
        });
        let readings = [bare, one_less, texts].concat();
        let mut refused = Vec::new();
        for (index, &text) in readings.iter().enumerate() {
            if readings[..index].contains(&text) {
                continue;
            }
            match Refusal::find(grammar, speller, text)? {
                None => return Ok(Self { text: text.into(), refusal: None }),
                Some(refusal) => refused.extend(bare.contains(&text).then_some((text, refusal))),
            }
        }
        let furthest = refused.into_iter().rev().max_by_key(|(_, refusal)| refusal.position());
        let (text, refusal) = furthest.expect("the first reading was refused");
        Ok(Self { text: text.into(), refusal: Some(refusal) })
    }
}

/// The place where a text goes wrong.
pub struct Refusal {
    before: String,
    after: String,
    /// Whether the vocabulary has any token for what comes there.
    has_token: bool,
    expected: Vec<String>,
}

impl Refusal {
    fn find(grammar: &Grammar, speller: &Speller, text: &str) -> Result<Option<Self>, MatchError> {
        let mut matcher = grammar.matcher();
        let accepted = speller.feed(&mut matcher, text.as_bytes())?;
        if accepted == text.len() && matcher.can_stop() {
            return Ok(None);
        }
        let (before, after) = text.split_at(text.floor_char_boundary(accepted));
        if before.len() < accepted {
            matcher.reset();
            speller.feed(&mut matcher, before.as_bytes())?;
        }
        let rest = &text.as_bytes()[accepted..];
        Ok(Some(Self {
            before: before.into(),
            after: after.into(),
            has_token: rest.is_empty() || speller.prefixes(rest).next().is_some(),
            expected: expected(&mut matcher, speller)?,
        }))
    }

    /// The line up to the place.
    fn left(&self) -> &str {
        self.before.rsplit('\n').next().unwrap_or_default()
    }

    /// The line and column.
    fn position(&self) -> (usize, usize) {
        (self.before.matches('\n').count() + 1, self.left().chars().count() + 1)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((line, column), left) = (self.position(), self.left());
        let right = self.after.lines().next().unwrap_or_default();
        let found = match self.after.chars().next().map(|character| quoted(character.to_string())) {
            Some(character) if self.has_token => character,
            Some(character) => format!("{character}, which the tokenizer cannot spell"),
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

fn expected(matcher: &mut Matcher, speller: &Speller) -> Result<Vec<String>, MatchError> {
    let mut moves = speller.moves(matcher)?;
    let mut choices = Vec::new();
    if moves.len() <= MAX_SPELLED_CHOICES {
        for token in moves {
            choices.push(spell_out(matcher, speller, token)?);
        }
    } else {
        let bytes = Vec::from_iter(moves.iter().filter_map(|&token| speller.byte(token)));
        moves.retain(|&token| speller.byte(token).is_none());
        choices = ranges(&bytes);
        choices.extend(moves.iter().take(MAX_SPELLED_CHOICES).map(|&it| quoted(speller.text(it))));
        choices.extend((moves.len() > MAX_SPELLED_CHOICES).then(|| "other tokens".into()));
    }
    choices.extend(matcher.can_stop().then(|| "the end of the text".into()));
    Ok(choices)
}

/// A token and the bytes that must follow it, such as the rest of a key.
fn spell_out(matcher: &Matcher, speller: &Speller, first: TokenId) -> Result<String, MatchError> {
    let mut matcher = matcher.clone();
    matcher.accept(first)?;
    let mut text = [speller.text(first), &matcher.forced_bytes()?].concat();
    text.truncate(MAX_SPELLED_BYTES);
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
