//! Reads Mistral's `tekken.json`: special tokens first, then byte strings by rank.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::TokenId;
use super::builder::VocabularyBuilder;
use super::error::VocabularyError;

/// The special tokens of a file that lists none, as those up to version 7 may, in order of id.
const IMPLIED_SPECIAL_TOKENS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] \
    [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] \
    [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";
const STOP_TOKEN: &str = "</s>";

impl VocabularyBuilder {
    /// Reads the text of a Mistral `tekken.json`, with `</s>` as the stop token.
    ///
    /// The file lists more tokens than the model has; those past its `default_vocab_size` are
    /// left out.
    pub fn from_tekken(json: &str) -> Result<Self, VocabularyError> {
        let File { config, vocab, special_tokens } =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(malformed)?;
        let reserved = config.default_num_special_tokens;
        let ranks = (config.default_vocab_size.checked_sub(reserved))
            .and_then(|count| vocab.get(..count as usize))
            .ok_or_else(|| malformed("`vocab` does not fit the sizes in `config`"))?;

        let mut builder = Self::default();
        for (expected, Rank { rank, token_bytes }) in (0..).zip(ranks) {
            let fault = |fault| malformed(format!("/vocab/{expected} {fault}"));
            if *rank != expected {
                return Err(fault("is out of order"));
            }
            let bytes = BASE64_STANDARD.decode(&**token_bytes);
            builder.insert(TokenId(reserved + rank), bytes.map_err(|_| fault("is not base64"))?)?;
        }
        let mut stop_token = None;
        for Special { rank, token_str } in special_tokens.unwrap_or_else(implied_special_tokens) {
            if rank >= reserved {
                return Err(malformed(format!("special token {rank} is not among the reserved")));
            }
            stop_token = stop_token.or((token_str == STOP_TOKEN).then_some(TokenId(rank)));
            builder.insert(TokenId(rank), token_str.clone().into_bytes())?;
            builder = builder.special_token(token_str, TokenId(rank));
        }
        Ok(builder.stop_tokens(stop_token))
    }
}

#[derive(Deserialize)]
struct File<'a> {
    config: Config,
    #[serde(borrow)]
    vocab: Vec<Rank<'a>>,
    special_tokens: Option<Vec<Special>>,
}

#[derive(Deserialize)]
struct Config {
    /// Counts the special tokens too.
    default_vocab_size: u32,
    default_num_special_tokens: u32,
}

#[derive(Deserialize)]
struct Rank<'a> {
    rank: u32,
    #[serde(borrow)]
    token_bytes: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Special {
    rank: u32,
    token_str: String,
}

fn implied_special_tokens() -> Vec<Special> {
    let names = (0..).zip(IMPLIED_SPECIAL_TOKENS.split(' '));
    names.map(|(rank, name)| Special { rank, token_str: name.into() }).collect()
}

fn malformed(reason: impl ToString) -> VocabularyError {
    VocabularyError::MalformedTekken { reason: reason.to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn file(reserved: u32) -> Value {
        json!({
            "config": {"default_vocab_size": reserved + 2, "default_num_special_tokens": reserved},
            "vocab": [
                {"rank": 0, "token_bytes": "/w==", "token_str": null},
                {"rank": 1, "token_bytes": "IGI=", "token_str": " b"},
                {"rank": 2, "token_bytes": "Yw==", "token_str": "c"},
            ],
            "special_tokens": [{"rank": 0, "token_str": "[ARGS]"}, {"rank": 1, "token_str": "</s>"}],
        })
    }

    fn load(file: &Value) -> Result<VocabularyBuilder, VocabularyError> {
        VocabularyBuilder::from_tekken(&file.to_string())
    }

    #[test]
    fn ranks_follow_the_reserved_ids_and_end_at_the_models_size() {
        let builder = load(&file(3)).unwrap();
        assert_eq!(builder.clone().texts(), ["", "", "", r"\xff", " b"]);
        let vocabulary = builder.build().unwrap();
        assert_eq!(vocabulary.special_token("[ARGS]"), Some(TokenId(0)));
        assert_eq!(vocabulary.stop_tokens(), [TokenId(1)]);
    }

    #[test]
    fn an_older_file_implies_its_special_tokens() {
        let mut file = file(1000);
        file["special_tokens"].take();
        let vocabulary = load(&file).unwrap().build().unwrap();
        assert_eq!(vocabulary.special_token("[TOOL_CALLS]"), Some(TokenId(9)));
        assert_eq!(vocabulary.special_token("[TOOL_CONTENT]"), Some(TokenId(19)));
        assert_eq!((vocabulary.stop_tokens(), vocabulary.width()), (&[TokenId(2)][..], 1002));
    }

    #[test]
    fn a_broken_file_is_explained() {
        for (pointer, value, reason) in [
            ("/config", json!({}), "missing field `default_vocab_size`"),
            ("/config/default_vocab_size", json!(7), "does not fit"),
            ("/config/default_vocab_size", json!(2), "does not fit"),
            ("/vocab/1/rank", json!(u32::MAX), "/vocab/1 is out of order"),
            ("/vocab/1/token_bytes", json!("!"), "/vocab/1 is not base64"),
            ("/special_tokens/1/rank", json!(3), "special token 3"),
            ("/special_tokens/1/rank", json!(0), "two tokens have the id 0"),
        ] {
            let mut file = file(3);
            *file.pointer_mut(pointer).unwrap() = value;
            let error = load(&file).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
        assert!(matches!(load(&file(u32::MAX - 2)), Err(VocabularyError::IdTooLarge { .. })));
    }
}
