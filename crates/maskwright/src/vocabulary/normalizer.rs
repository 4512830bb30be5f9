//! What a tokenizer's normalizer does to an added token.
//!
//! The `tokenizers` library decodes an added token that is flagged `normalized` from its
//! normalized form. Under Llama 2's normalizer, for example, `<sep>` comes back as ` <sep>`.

use serde::Deserialize;
use unicode_normalization::{UnicodeNormalization, is_nfkc};

use super::decoder::Pattern;

/// A safety limit, since each replacement can multiply a token's length.
const MAX_BYTES: usize = 4_096;

/// A normalizer as a `tokenizer.json` describes it. Which fields are set depends on its `type`.
#[derive(Deserialize)]
pub(super) struct Normalizer {
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(default)]
    normalizers: Vec<Normalizer>,
    prepend: Option<String>,
    pattern: Option<Pattern>,
    content: Option<String>,
    #[serde(default)]
    strip_left: bool,
    #[serde(default)]
    strip_right: bool,
}

impl Normalizer {
    /// The normalized text, or `None` if it cannot be known. The recursion is bounded by
    /// serde_json's limit on nesting.
    pub(super) fn apply(&self, text: String) -> Option<String> {
        let literal = self.pattern.as_ref().and_then(|pattern| pattern.literal.as_deref());
        let result = match (self.kind.as_str(), literal) {
            ("Sequence", _) => {
                self.normalizers.iter().try_fold(text, |text, inner| inner.apply(text))?
            }
            ("Prepend", _) => self.prepend.clone()? + &text,
            ("Replace", Some(literal)) => {
                text.replace(literal, self.content.as_deref().filter(|new| new.len() <= MAX_BYTES)?)
            }
            ("Strip", _) => {
                let text = if self.strip_left { text.trim_start() } else { &text };
                if self.strip_right { text.trim_end() } else { text }.into()
            }
            ("Lowercase", _) => text.chars().flat_map(char::to_lowercase).collect(),
            ("NFC", _) => text.nfc().collect(),
            ("NFD", _) => text.nfd().collect(),
            ("NFKC", _) => text.nfkc().collect(),
            ("NFKD", _) => text.nfkd().collect(),
            // The rest, such as SentencePiece's `Precompiled`, amount to NFKC and tidying spaces.
            _ => {
                let is_odd = |c: char| c.is_control() || c.is_whitespace() && c != ' ';
                let is_tidy = is_nfkc(&text) && !text.contains(is_odd) && !text.contains("  ");
                is_tidy.then_some(text)?
            }
        };
        (result.len() <= MAX_BYTES).then_some(result)
    }
}
