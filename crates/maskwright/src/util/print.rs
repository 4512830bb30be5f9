//! Shows a user's text, and tables of any size, so that a terminal can take them.
//!
//! Invariant: no result holds a control character or an invisible one, apart from the line breaks
//! of a [`Listing`], and every result is of bounded length.

use std::fmt::{self, Display, Write};

use super::counts::Counts;

/// Enough for any name, and for most patterns.
const MAX_TEXT_CHARS: usize = 200;
const MAX_LINE_BYTES: usize = 1_000;
const MAX_SECTION_LINES: usize = 300;
const MAX_LISTING_BYTES: usize = 1 << 20;

/// The start of `text`, and whether that is all of it.
pub(crate) fn clip(text: &str) -> (&str, bool) {
    text.char_indices().nth(MAX_TEXT_CHARS).map_or((text, true), |(end, _)| (&text[..end], false))
}

/// The text with JSON's escapes for what a terminal would obey or hide. A long one ends in `…`.
pub(crate) fn escaped(text: &str) -> String {
    escape(text, "")
}

/// The text as a JSON string. A long one ends in `…`.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", escape(text, "\"\\"))
}

fn escape(text: &str, after_backslash: &str) -> String {
    let (start, is_whole) = clip(text);
    let mut shown = String::new();
    for c in start.chars() {
        match c {
            '\n' => shown += "\\n",
            '\r' => shown += "\\r",
            '\t' => shown += "\\t",
            _ if after_backslash.contains(c) => shown.extend(['\\', c]),
            _ if is_visible(c) => shown.push(c),
            _ => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    _ = write!(shown, "\\u{unit:04x}");
                }
            }
        }
    }
    shown + if is_whole { "" } else { "…" }
}

pub(crate) fn is_visible(c: char) -> bool {
    // The standard library escapes a combining mark only at the start of a text.
    matches!(c, ' '..='~') || String::from_iter(['a', c]).escape_debug().count() == 2
}

/// The value as text, of which only the first thousand bytes are worked out.
pub(crate) fn line(value: impl Display) -> String {
    struct Line(String);

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let end = text.floor_char_boundary(MAX_LINE_BYTES - self.0.len());
            self.0 += &text[..end];
            if end == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let mut line = Line(String::new());
    let is_whole = write!(line, "{value}").is_ok();
    line.0 + if is_whole { "" } else { "…" }
}

/// Writes each item, with `separator` between them.
pub(crate) fn join<T>(
    f: &mut fmt::Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    separator: &str,
    mut write: impl FnMut(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index == 0 { "" } else { separator })?;
        write(f, item)
    })
}

/// Such as "1 key" or "3 keys".
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Counts {
    /// Such as "at most 3 items". `None` if any number will do.
    pub(crate) fn in_words(self, noun: &str) -> Option<String> {
        let [min, max] = [self.min, self.max].map(|it| count(it as usize, noun));
        Some(match (self.min, self.is_bounded()) {
            (0, false) => return None,
            (_, false) => format!("at least {min}"),
            _ if self.min == self.max => format!("exactly {max}"),
            (0, true) => format!("at most {max}"),
            (least, true) => format!("{least} to {max}"),
        })
    }
}

/// As a regex's quantifier.
impl fmt::Debug for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (0, 1) => f.write_str("?"),
            (0, u32::MAX) => f.write_str("*"),
            (1, u32::MAX) => f.write_str("+"),
            (min, u32::MAX) => write!(f, "{{{min},}}"),
            (min, max) if min == max => write!(f, "{{{min}}}"),
            (min, max) => write!(f, "{{{min},{max}}}"),
        }
    }
}

/// Sections of lines, each under a title.
#[derive(Default)]
pub(crate) struct Listing(String);

impl Listing {
    pub(crate) fn section(&mut self, title: &str, lines: impl IntoIterator<Item = impl Display>) {
        let mut lines = lines.into_iter().peekable();
        if self.is_full() || lines.peek().is_none() {
            return;
        }
        _ = writeln!(self.0, "{}{title}:", if self.0.is_empty() { "" } else { "\n" });
        for value in lines.by_ref().take(MAX_SECTION_LINES) {
            _ = writeln!(self.0, "  {}", line(value));
        }
        if lines.peek().is_some() {
            self.0 += "  …\n";
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() > MAX_LISTING_BYTES
    }

    pub(crate) fn finish(self) -> String {
        let end = if self.is_full() { "\n…\n" } else { "" };
        self.0 + end
    }
}
