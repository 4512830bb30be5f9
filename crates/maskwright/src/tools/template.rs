//! A family's fixed text, ready to be required of a model or recognized in its reply.

use crate::cfg::syntax::Expr;
use crate::cfg::tags::{Markers, Piece, sequence};
use crate::lexeme::Lexicon;
use crate::regular::Language;
use crate::util::counts::Counts;
use crate::vocabulary::TokenId;

/// A run of ASCII characters that the model chooses: a call's id or index.
#[derive(Debug)]
struct Placeholder {
    spelling: &'static str,
    /// Its characters as a regex, and as a test.
    pattern: &'static str,
    holds: fn(&u8) -> bool,
    length: Counts,
}

static PLACEHOLDERS: [Placeholder; 2] = [
    Placeholder {
        spelling: "{id}",
        pattern: "^[0-9A-Za-z]*$",
        holds: u8::is_ascii_alphanumeric,
        length: Counts { min: 9, max: 9 },
    },
    Placeholder {
        spelling: "{index}",
        pattern: "^[0-9]*$",
        holds: u8::is_ascii_digit,
        length: Counts { min: 1, max: 6 },
    },
];

#[derive(Clone, Debug)]
enum Part {
    Fixed { text: String, token: Option<TokenId> },
    Placeholder(&'static Placeholder),
}

#[derive(Clone, Debug)]
pub(super) struct Template(Vec<Part>);

/// How some bytes compare with what was expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// The first so many bytes match all of it.
    Whole(usize),
    /// They match so far, but end before it does.
    Partial,
    No,
}

impl Template {
    pub(super) fn fixed(text: &str, markers: &Markers<'_>) -> Self {
        let part = |Piece { text, token }: Piece<'_>| Part::Fixed { text: text.into(), token };
        Self(markers.split(text).map(part).collect())
    }

    pub(super) fn with_placeholders(mut text: &str, markers: &Markers<'_>) -> Self {
        let mut parts = Vec::new();
        while let Some((before, placeholder, after)) = split_at_placeholder(text) {
            parts.extend(Self::fixed(before, markers).0);
            parts.push(Part::Placeholder(placeholder));
            text = after;
        }
        parts.extend(Self::fixed(text, markers).0);
        Self(parts)
    }

    pub(super) fn then(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(super) fn markers(&self) -> impl Iterator<Item = (TokenId, String)> {
        self.0.iter().filter_map(|part| match part {
            Part::Fixed { text, token } => Some(((*token)?, text.clone())),
            Part::Placeholder(_) => None,
        })
    }

    pub(super) fn expr(&self, lexicon: &Lexicon) -> Expr {
        sequence(self.0.iter().map(|part| match part {
            Part::Fixed { text, token } => Piece { text, token: *token }.expr(),
            Part::Placeholder(placeholder) => {
                let run =
                    lexicon.pattern(placeholder.pattern).expect("the pattern is small and valid");
                Expr::Language(Language { length: placeholder.length, ..run })
            }
        }))
    }

    /// Compares the start of `bytes`. A marker fits only at an offset where one `may_begin`.
    pub(super) fn fit(&self, bytes: &[u8], may_begin: impl Fn(usize) -> bool) -> Fit {
        let mut at = 0;
        for part in &self.0 {
            let rest = &bytes[at..];
            at += match part {
                _ if rest.is_empty() => return Fit::Partial,
                Part::Fixed { token: Some(_), .. } if !may_begin(at) => return Fit::No,
                Part::Fixed { text, .. } => match fit_text(text, rest) {
                    Fit::Whole(length) => length,
                    other => return other,
                },
                Part::Placeholder(Placeholder { holds, length, .. }) => {
                    let run =
                        rest.iter().take(length.max as usize).take_while(|b| holds(b)).count();
                    if run == rest.len() && run < length.max as usize {
                        return Fit::Partial;
                    } else if run < length.min as usize {
                        return Fit::No;
                    }
                    run
                }
            };
        }
        Fit::Whole(at)
    }
}

pub(super) fn fit_text(text: &str, bytes: &[u8]) -> Fit {
    if bytes.starts_with(text.as_bytes()) {
        Fit::Whole(text.len())
    } else if text.as_bytes().starts_with(bytes) {
        Fit::Partial
    } else {
        Fit::No
    }
}

/// The text before the first placeholder, that placeholder, and the text after it.
fn split_at_placeholder(text: &str) -> Option<(&str, &'static Placeholder, &str)> {
    let found = PLACEHOLDERS.iter().filter_map(|placeholder| {
        text.split_once(placeholder.spelling).map(|(before, after)| (before, placeholder, after))
    });
    found.min_by_key(|(before, ..)| before.len())
}

/// Whether each placeholder of variable length is followed, within the text, by a character that
/// it cannot hold.
pub(super) fn is_delimited(mut text: &str) -> bool {
    while let Some((_, placeholder, after)) = split_at_placeholder(text) {
        let is_next_other = after.as_bytes().first().is_some_and(|next| !(placeholder.holds)(next))
            && split_at_placeholder(after).is_none_or(|(between, ..)| !between.is_empty());
        if placeholder.length.min != placeholder.length.max && !is_next_other {
            return false;
        }
        text = after;
    }
    true
}

/// Whether a byte may be part of a JSON number or word, and so cannot be what ends one.
pub(super) fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}
