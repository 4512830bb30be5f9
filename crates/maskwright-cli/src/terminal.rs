//! Writes untrusted text with its control characters escaped, so that a terminal only shows it.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write as _};

/// Writes one line to standard error. If that fails there is nobody left to tell.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(message.to_string()));
}

/// Writes a result to standard output: exactly, unless a terminal would obey some of it.
pub fn show(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.is_terminal() {
        true => out.write_all(without_commands(text).as_bytes())?,
        false => out.write_all(text.as_bytes())?,
    }
    out.flush()
}

fn without_commands(text: &str) -> String {
    let shown = |character: char| match character.is_control() && !"\n\t".contains(character) {
        true => character.escape_debug().to_string(),
        false => character.to_string(),
    };
    text.chars().map(shown).collect()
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
        assert_eq!(without_commands("é\n\t\x1b[2J\r\u{9b}"), "é\n\t\\u{1b}[2J\\r\\u{9b}");
        assert_eq!(quoted(b"a\xe6\x97"), r"`a\xe6\x97`");
    }
}
