//! What a tokenizer's decoder does to one token in the middle of a text.

use std::borrow::Cow;

use serde::Deserialize;

/// A decoder as a `tokenizer.json` describes it. Each field belongs to one or two types.
#[derive(Deserialize)]
pub(super) struct Decoder {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    decoders: Vec<Decoder>,
    replacement: Option<char>,
    pattern: Option<Pattern>,
    content: Option<String>,
}

#[derive(Deserialize)]
struct Pattern {
    #[serde(rename = "String")]
    literal: Option<String>,
}

/// How a file's pieces spell bytes.
#[derive(Default)]
pub(super) struct Spelling {
    /// The character that stands for a space.
    metaspace: Option<char>,
    /// `<0xHH>` stands for one byte.
    byte_fallback: bool,
    /// Each character stands for one byte.
    byte_level: bool,
    /// The pieces are one text by now, so trimming touches only its ends.
    fused: bool,
}

impl Spelling {
    pub(super) fn byte_level() -> Self {
        Self { byte_level: true, ..Self::default() }
    }

    pub(super) fn sentencepiece() -> Self {
        Self { metaspace: Some('▁'), byte_fallback: true, ..Self::default() }
    }

    /// Fails with the part of the decoder that makes a token's bytes depend on its neighbours.
    pub(super) fn of(decoder: Option<&Decoder>) -> Result<Self, String> {
        let mut spelling = Self::default();
        spelling.read(decoder.ok_or("no decoder")?)?;
        Ok(spelling)
    }

    /// serde_json has bounded the depth.
    fn read(&mut self, decoder: &Decoder) -> Result<(), String> {
        match (decoder.kind.as_str(), decoder.metaspace()) {
            ("Sequence", _) => decoder.decoders.iter().try_for_each(|inner| self.read(inner))?,
            ("Metaspace" | "Replace", Some(mark)) if self.metaspace.is_none() => {
                self.metaspace = Some(mark);
            }
            ("ByteFallback", _) => self.byte_fallback = true,
            ("ByteLevel", _) => (self.byte_level, self.fused) = (true, true),
            ("Fuse", _) => self.fused = true,
            ("Strip", _) if self.fused => {}
            (kind, _) => return Err(format!("a {kind:?} decoder that rewrites them")),
        }
        Ok(())
    }

    /// The bytes of a piece of the model's own vocabulary.
    pub(super) fn bytes(&self, piece: &str) -> Vec<u8> {
        if self.byte_fallback
            && let Some(byte) = fallback_byte(piece)
        {
            return vec![byte];
        }
        let piece = self.with_spaces(piece);
        // As in the decoder, a piece with a character outside the byte alphabet is literal.
        let mapped = self.byte_level.then(|| piece.chars().map(alphabet_byte).collect());
        mapped.flatten().unwrap_or_else(|| piece.into_owned().into_bytes())
    }

    /// The piece with its metaspace marks turned into spaces.
    pub(super) fn with_spaces<'a>(&self, piece: &'a str) -> Cow<'a, str> {
        self.metaspace.map_or(piece.into(), |mark| piece.replace(mark, " ").into())
    }
}

impl Decoder {
    /// The one character that this decoder turns into a space.
    fn metaspace(&self) -> Option<char> {
        self.replacement.or_else(|| {
            let mark = self.pattern.as_ref()?.literal.as_ref()?.parse().ok()?;
            (self.content.as_deref() == Some(" ")).then_some(mark)
        })
    }
}

fn fallback_byte(piece: &str) -> Option<u8> {
    let hex = piece.strip_prefix("<0x")?.strip_suffix('>').filter(|hex| hex.len() == 2)?;
    u8::from_str_radix(hex, 16).ok()
}

/// GPT-2's alphabet: visible Latin-1 stands for itself, and the other 68 bytes follow from U+0100.
fn alphabet_byte(character: char) -> Option<u8> {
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
