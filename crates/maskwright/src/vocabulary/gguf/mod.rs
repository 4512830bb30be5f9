//! Reads the tokenizer in a GGUF file's metadata, which comes before the weights.

mod reader;
#[cfg(test)]
mod tests;

use self::reader::Value;
use super::TokenId;
use super::builder::VocabularyBuilder;
use super::decoder::Spelling;
use super::error::VocabularyError;

const KEYS: [&str; 7] = [
    "tokenizer.ggml.model",
    "tokenizer.ggml.pre",
    "tokenizer.ggml.tokens",
    "tokenizer.ggml.token_type",
    "tokenizer.ggml.eos_token_id",
    "tokenizer.ggml.eot_token_id",
    "tokenizer.ggml.eom_token_id",
];

/// Tokenizers that merge as GPT-2 does, but spell their pieces as SentencePiece does.
const METASPACE_PRE_TOKENIZERS: [&str; 3] = ["gemma4", "granite-embed-multi-311m", "sarvam-moe"];

// The types of token. Those of any other type are unused.
const NORMAL: u32 = 1;
const UNKNOWN: u32 = 2;
const CONTROL: u32 = 3;
const USER_DEFINED: u32 = 4;
const BYTE: u32 = 6;

impl VocabularyBuilder {
    /// Reads a GGUF file's tokenizer, with its end-of-sequence, end-of-turn and end-of-message
    /// tokens as the stop tokens.
    ///
    /// Only the metadata is touched, so `file` may be a memory map or a prefix. If the prefix is
    /// too short the error is [`VocabularyError::TruncatedGguf`]: double it and try again.
    pub fn from_gguf(file: &[u8]) -> Result<Self, VocabularyError> {
        let [model, pre, tokens, types, stop_tokens @ ..] = reader::find(file, KEYS)?;
        let (Some(model), Some(tokens)) = (model, tokens) else {
            return Err(VocabularyError::GgufWithoutTokenizer);
        };
        let spelling = spelling(model.string()?, pre.map(Value::string).transpose()?)?;
        let mut types = types.map(Value::items).transpose()?;

        let mut builder = Self::default();
        for (token, piece) in (0..).map(TokenId).zip(tokens.items()?) {
            let piece = piece?;
            let kind = match types.as_mut().map(Iterator::next) {
                None => NORMAL,
                Some(Some(kind)) => kind?.integer()?,
                Some(None) => return Err(piece.expected("no more tokens than token types")),
            };
            let piece = piece.string()?;
            match kind {
                NORMAL => builder.insert(token, spelling.bytes(piece))?,
                BYTE => builder.insert(token, Spelling::sentencepiece().bytes(piece))?,
                UNKNOWN | CONTROL | USER_DEFINED if !is_filler(piece, token) => {
                    builder.insert_added(token, piece.into(), piece.into(), kind != USER_DEFINED)?
                }
                _ => builder.insert(token, Vec::new())?,
            }
        }
        for value in stop_tokens.into_iter().flatten() {
            let token = TokenId(value.integer()?);
            if token >= builder.next_id() {
                return Err(value.expected("the id of one of the tokens"));
            }
            builder = builder.stop_tokens([token]);
        }
        Ok(builder)
    }
}

fn spelling(model: &str, pre: Option<&str>) -> Result<Spelling, VocabularyError> {
    let is_metaspace = pre.is_some_and(|pre| METASPACE_PRE_TOKENIZERS.contains(&pre));
    match model {
        "gpt2" if !is_metaspace => Ok(Spelling::byte_level()),
        "gpt2" | "gemma4" | "llama" | "t5" => Ok(Spelling::sentencepiece()),
        _ => Err(VocabularyError::UnknownBytes { cause: format!("the GGUF model {model:?}") }),
    }
}

/// Converters pad the tokens to the width of the logits. Older ones call these user-defined.
fn is_filler(piece: &str, token: TokenId) -> bool {
    piece == format!("[PAD{}]", token.0)
}
