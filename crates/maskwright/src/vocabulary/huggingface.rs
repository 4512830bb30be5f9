//! Reads a Hugging Face `tokenizer.json`, of version 1.0 or 2.0.
//!
//! A token's bytes are what the `tokenizers` library decodes it to, so nothing that only serves
//! encoding (merges, pre-tokenizers) is read.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::TokenId;
use super::builder::VocabularyBuilder;
use super::decoder::{Decoder, Spelling};
use super::error::VocabularyError;
use super::normalizer::Normalizer;

impl VocabularyBuilder {
    /// Reads the text of a `tokenizer.json`: byte-level, byte fallback or metaspace.
    ///
    /// Added tokens can be found with [`Self::token_id`]. Those flagged as special never match as
    /// text and the others do; [`Self::special_token`] and [`Self::text_token`] change that.
    /// The file does not say which tokens stop the model: give them to [`Self::stop_tokens`].
    pub fn from_tokenizer_json(json: &str) -> Result<Self, VocabularyError> {
        let File { version, model, normalizer, decoder, added_tokens } =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
                let (line, column) = (error.line(), error.column());
                VocabularyError::MalformedTokenizerJson { line, column, reason: error.to_string() }
            })?;
        let spelling = model
            .check_affixes()
            .and_then(|()| Spelling::of(decoder.as_ref()))
            .map_err(|cause| VocabularyError::UnknownBytes { cause })?;

        let (mut builder, mut first_bytes) = (Self::default(), Vec::new());
        let mut spell = |token, piece: &str| {
            first_bytes
                .extend(spelling.changes_first().then(|| (token, spelling.first_bytes(piece))));
            spelling.bytes(piece)
        };
        for (index, (Piece(piece), token)) in model.vocab.0.iter().enumerate() {
            if model.unk_id == Some(index) || model.unk_token.as_deref() == Some(piece) {
                builder = builder.special_token(piece.as_ref(), *token);
            }
            builder.insert(*token, spell(*token, piece))?;
        }
        // Added tokens go through the decoder as any other piece does, so under a byte-level one
        // the `ü` of `Müller` is the byte 0xFC. But the library that reads version 2.0 leaves
        // those that it added after the model's own pieces as they are.
        let are_literal = spelling.byte_level && version.as_deref() == Some("2.0");
        let first_added = builder.next_id();
        for AddedToken { id, content, special, normalized, control } in added_tokens {
            let piece = match normalizer.as_ref().filter(|_| normalized) {
                Some(normalizer) => normalizer.apply(content.clone()).unwrap_or_default(),
                None => content.clone(),
            };
            let token = TokenId(id);
            let is_literal = are_literal && token >= first_added;
            let bytes = if is_literal { piece.into_bytes() } else { spell(token, &piece) };
            builder.insert_added(token, content, bytes, special || control)?;
        }
        Ok(builder.first_token_bytes(first_bytes))
    }
}

#[derive(Deserialize)]
struct File<'a> {
    version: Option<String>,
    #[serde(borrow)]
    model: Model<'a>,
    normalizer: Option<Normalizer>,
    decoder: Option<Decoder>,
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
}

#[derive(Deserialize)]
struct AddedToken {
    id: u32,
    content: String,
    #[serde(default)]
    special: bool,
    #[serde(default)]
    normalized: bool,
    /// Since version 2.0.
    #[serde(default)]
    control: bool,
}

#[derive(Deserialize)]
struct Model<'a> {
    #[serde(borrow)]
    vocab: Pieces<'a>,
    /// How BPE names the token that stands for unknown text.
    unk_token: Option<String>,
    /// How Unigram names it.
    unk_id: Option<usize>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

impl Model<'_> {
    /// With affixes, whether a token comes with a space depends on its neighbours.
    fn check_affixes(&self) -> Result<(), String> {
        let affixes = [
            (&self.continuing_subword_prefix, "WordPiece's subword prefix"),
            (&self.end_of_word_suffix, "the end-of-word suffix"),
        ];
        affixes.into_iter().try_for_each(|(affix, name)| match affix {
            Some(affix) if !affix.is_empty() => Err(format!("{name} {affix:?}")),
            _ => Ok(()),
        })
    }
}

/// A token as the file spells it.
#[derive(Deserialize)]
struct Piece<'a>(#[serde(borrow)] Cow<'a, str>);

/// BPE's map from piece to id, or Unigram's list of pieces and scores in order of id.
struct Pieces<'a>(Vec<(Piece<'a>, TokenId)>);

impl<'de: 'a, 'a> Deserialize<'de> for Pieces<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Pieces(Vec::new()))
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Pieces<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from tokens to ids, or a list of tokens and scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((piece, id)) = map.next_entry()? {
            self.0.push((piece, TokenId(id)));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some((piece, IgnoredAny)) = list.next_element()? {
            self.0.push((piece, TokenId(self.0.len() as u32)));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn load(file: &Value) -> Result<VocabularyBuilder, VocabularyError> {
        VocabularyBuilder::from_tokenizer_json(&file.to_string())
    }

    fn byte_level() -> Value {
        json!({
            "added_tokens": [
                {"id": 0, "content": "<|end|>", "special": true},
                {"id": 6, "content": "<café>", "special": false},
                {"id": 7, "content": "<turn>", "special": false, "control": true},
            ],
            "decoder": {"type": "ByteLevel"},
            "model": {
                "continuing_subword_prefix": "",
                "vocab": {"<|end|>": 0, "Ġ\"": 1, "ĊĀġłŃ": 2, "Ã": 3, "Ġ日": 4},
            },
        })
    }

    #[test]
    fn byte_level_pieces_and_added_tokens_are_mapped() {
        let expected = [
            "",
            " \\\"",
            r"\n\x00\x7f\xa0\xad",
            r"\xc3",
            r"\xc4\xa0\xe6\x97\xa5",
            "",
            r"<caf\xe9>",
            "",
        ];
        assert_eq!(load(&byte_level()).unwrap().texts(), expected);

        let windows = format!("\u{feff}{:#}", byte_level()).replace('\n', "\r\n");
        assert_eq!(VocabularyBuilder::from_tokenizer_json(&windows).unwrap().texts(), expected);
    }

    #[test]
    fn added_tokens_are_literal_from_version_2() {
        let mut file = byte_level();
        file["version"] = json!("2.0");
        assert_eq!(load(&file).unwrap().texts()[6], r"<caf\xc3\xa9>");
    }

    #[test]
    fn callers_override_the_special_flag() {
        let builder = load(&byte_level()).unwrap();
        assert_eq!(builder.token_id("<café>"), Some(TokenId(6)));
        let texts = builder.text_token(TokenId(0)).special_token("<café>", TokenId(6)).texts();
        assert_eq!([&texts[0], &texts[6]], ["<|end|>", ""]);
    }

    #[test]
    fn byte_fallback_is_found_in_nested_decoders() {
        let file = json!({
            "added_tokens": [{"id": 5, "content": "▁▁"}],
            "decoder": {"type": "Sequence", "decoders": [
                {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
                {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]},
                {"type": "Strip", "content": " ", "start": 1, "stop": 0},
            ]},
            "model": {
                "unk_token": "<unk>",
                "vocab": {"<unk>": 0, "<0x41>": 1, "<0xE2>": 2, "▁A": 3, "<0xZZ>": 4},
            },
        });
        assert_eq!(load(&file).unwrap().texts(), ["", "A", r"\xe2", " A", "<0xZZ>", "  "]);
    }

    #[test]
    fn unigram_without_byte_fallback_keeps_hex_pieces_as_text() {
        let file = json!({
            "decoder": {"type": "Metaspace", "replacement": "▁"},
            "model": {"unk_id": 1, "vocab": [["▁a▁b", -1.5], ["<unk>", 0], ["<0x41>", -2]]},
        });
        assert_eq!(load(&file).unwrap().texts(), [" a b", "", "<0x41>"]);
    }

    #[test]
    fn tokenizers_without_fixed_bytes_are_refused() {
        let strip = json!({"type": "Strip", "content": " ", "start": 1, "stop": 0});
        let regex = json!({"type": "Replace", "pattern": {"Regex": " +"}, "content": " "});
        let after_fuse = |last| json!({"type": "Sequence", "decoders": [{"type": "Fuse"}, last]});
        let strip_end = json!({"type": "Strip", "content": " ", "start": 0, "stop": 1});
        let metaspace = json!({"type": "Metaspace", "replacement": "▁"});
        for (model, decoder, cause) in [
            (json!({"vocab": {}}), after_fuse(strip_end), "Strip"),
            (json!({"vocab": {}}), after_fuse(metaspace), "Metaspace"),
            (json!({"vocab": {}, "continuing_subword_prefix": "##"}), json!(null), "WordPiece"),
            (json!({"vocab": {}, "end_of_word_suffix": "</w>"}), json!(null), "</w>"),
            (json!({"vocab": {}}), json!(null), "no decoder"),
            (json!({"vocab": {}}), json!({"type": "CTC"}), "CTC"),
            (json!({"vocab": {}}), strip, "Strip"),
            (json!({"vocab": {}}), regex, "Replace"),
        ] {
            let error = load(&json!({"model": model, "decoder": decoder})).unwrap_err();
            assert!(matches!(error, VocabularyError::UnknownBytes { .. }), "{error}");
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn broken_files_say_where() {
        let error = VocabularyBuilder::from_tokenizer_json("{\"model\":\n{\"vocab\": 3}}");
        assert!(matches!(error, Err(VocabularyError::MalformedTokenizerJson { line: 2, .. })));

        let mut file = byte_level();
        file["model"]["vocab"]["x"] = json!(3);
        assert_eq!(load(&file).unwrap_err(), VocabularyError::DuplicateId { token: 3 });
        file["model"]["vocab"]["x"] = json!(u32::MAX);
        assert!(matches!(load(&file), Err(VocabularyError::IdTooLarge { .. })));
    }
}
