//! Works out a token's bytes from the `decoder` of a `tokenizer.json`.
//!
//! A *piece* is a token as the file writes it, such as `▁the`, `Ġthe` or `<0x0A>`. Masks need each
//! token to have fixed bytes, so a decoder that makes them depend on neighbouring tokens is
//! refused. The start of the text is the one exception.

use serde::Deserialize;

/// A decoder as a `tokenizer.json` describes it. Which fields are set depends on its `type`.
#[derive(Deserialize)]
pub(super) struct Decoder {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    decoders: Vec<Decoder>,
    replacement: Option<char>,
    prepend_scheme: Option<String>,
    /// What older files have in place of `prepend_scheme`.
    add_prefix_space: Option<bool>,
    pattern: Option<Pattern>,
    content: Option<String>,
    #[serde(default)]
    start: usize,
    #[serde(default)]
    stop: usize,
}

#[derive(Deserialize)]
pub(super) struct Pattern {
    #[serde(rename = "String")]
    pub(super) literal: Option<String>,
}

/// How a file's pieces spell bytes.
#[derive(Default)]
pub(super) struct Spelling {
    /// The character that stands for a space.
    metaspace: Option<char>,
    /// `<0xHH>` stands for one byte.
    byte_fallback: bool,
    /// Each character stands for one byte.
    pub(super) byte_level: bool,
    /// An earlier step has joined the pieces, so a later `Strip` applies to the whole text and not
    /// to each piece.
    fused: bool,
    /// The first piece loses every `metaspace`, and not just a leading one.
    drops_first_marks: bool,
    /// The text loses one leading space.
    strips_space: bool,
}

impl Spelling {
    /// Fails with the part of the decoder that makes a token's bytes depend on its neighbours.
    pub(super) fn of(decoder: Option<&Decoder>) -> Result<Self, String> {
        let mut spelling = Self::default();
        spelling.read(decoder.ok_or("no decoder")?)?;
        Ok(spelling)
    }

    /// Applies one step of the decoder. The recursion is bounded by serde_json's limit on nesting.
    fn read(&mut self, decoder: &Decoder) -> Result<(), String> {
        let drops_marks = decoder.kind == "Metaspace"
            && decoder.prepend_scheme.as_deref() != Some("never")
            && decoder.add_prefix_space != Some(false);
        match (decoder.kind.as_str(), decoder.metaspace()) {
            ("Sequence", _) => decoder.decoders.iter().try_for_each(|inner| self.read(inner))?,
            ("Metaspace" | "Replace", Some(mark))
                if self.metaspace.is_none()
                    && !self.strips_space
                    && !(drops_marks && self.fused) =>
            {
                (self.metaspace, self.drops_first_marks) = (Some(mark), drops_marks);
            }
            ("ByteFallback", _) => self.byte_fallback = true,
            ("ByteLevel", _) => (self.byte_level, self.fused) = (true, true),
            ("Fuse", _) => self.fused = true,
            ("Strip", _) if (decoder.start, decoder.stop) == (0, 0) => {}
            ("Strip", _) if self.fused && !self.strips_space && decoder.strips_one_space() => {
                self.strips_space = true
            }
            (kind, _) => return Err(format!("a {kind:?} decoder that rewrites them")),
        }
        Ok(())
    }

    /// The bytes of a piece in the middle of a text.
    pub(super) fn bytes(&self, piece: &str) -> Vec<u8> {
        self.spell(piece, " ")
    }

    /// Whether any piece has other bytes at the start of a text.
    pub(super) fn changes_first(&self) -> bool {
        self.drops_first_marks || self.strips_space
    }

    /// The bytes of a piece at the start of a text. `None` if it would change the next piece too.
    pub(super) fn first_bytes(&self, piece: &str) -> Option<Vec<u8>> {
        let mut bytes = self.spell(piece, if self.drops_first_marks { "" } else { " " });
        if self.strips_space && *bytes.first()? == b' ' {
            bytes.remove(0);
        }
        Some(bytes)
    }

    fn spell(&self, piece: &str, space: &str) -> Vec<u8> {
        if self.byte_fallback
            && let Some(byte) = fallback_byte(piece)
        {
            return vec![byte];
        }
        let spaced = self.metaspace.map(|mark| piece.replace(mark, space));
        let text = spaced.as_deref().unwrap_or(piece);
        // As in the decoder, a piece with a character outside the byte alphabet is literal.
        let mapped = self.byte_level.then(|| text.chars().map(alphabet_byte).collect());
        mapped.flatten().unwrap_or_else(|| spaced.unwrap_or_else(|| piece.into()).into_bytes())
    }
}

impl Decoder {
    fn strips_one_space(&self) -> bool {
        (self.content.as_deref(), self.start, self.stop) == (Some(" "), 1, 0)
    }

    /// The one character that this decoder turns into a space.
    fn metaspace(&self) -> Option<char> {
        self.replacement.or_else(|| {
            let mark = self.pattern.as_ref()?.literal.as_ref()?.parse().ok()?;
            (self.content.as_deref() == Some(" ")).then_some(mark)
        })
    }
}

pub(super) fn fallback_byte(piece: &str) -> Option<u8> {
    let hex = piece.strip_prefix("<0x")?.strip_suffix('>').filter(|hex| hex.len() == 2)?;
    u8::from_str_radix(hex, 16).ok()
}

/// GPT-2's alphabet: visible Latin-1 stands for itself, and the other 68 bytes follow from U+0100.
pub(super) fn alphabet_byte(character: char) -> Option<u8> {
    match u32::from(character) {
        code @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7f) as u8),
        0x143 => Some(0xad),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_byte_alphabet_spells_each_byte_once() {
        let mut bytes: Vec<u8> = ('\0'..='\u{fff}').filter_map(alphabet_byte).collect();
        bytes.sort_unstable();
        assert_eq!(bytes, Vec::from_iter(0..=u8::MAX));
    }
}
