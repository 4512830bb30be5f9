//! Writes strangers' text so that a terminal shows it rather than obeys it.

use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

/// Writes one line to standard error. If that fails there is nobody left to tell.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(message.to_string()));
}

/// The text with control characters, invisible characters and stray bytes escaped.
pub fn printable(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in text.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' | '\\' => shown.push(character),
                _ => shown.extend(character.escape_debug()),
            }
        }
        _ = write!(shown, "{}", chunk.invalid().escape_ascii());
    }
    shown
}

/// The text in backticks, which unlike quotes are rare in JSON.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", printable(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_terminal_could_misread_is_escaped() {
        assert_eq!(printable("\"é\\\" 日\n\x1b[2J\u{202e}"), r#""é\" 日\n\u{1b}[2J\u{202e}"#);
        assert_eq!(quoted(b"a\xe6\x97"), r"`a\xe6\x97`");
    }
}
