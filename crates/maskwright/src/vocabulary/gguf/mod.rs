//! Reads the tokenizer in a GGUF file's metadata, which comes before the weights.
//!
//! Bytes and stop tokens are llama.cpp's: those of `llama_detokenize` and `llama_vocab_is_eog`.

mod reader;
mod roles;
#[cfg(test)]
mod tests;

use self::reader::Value;
use self::roles::{ROLES, Roles};
use super::TokenId;
use super::builder::VocabularyBuilder;
use super::decoder::{alphabet_byte, fallback_byte};
use super::error::VocabularyError;

const KEYS: [&str; 6] = [
    "tokenizer.ggml.model",
    "tokenizer.ggml.pre",
    "tokenizer.ggml.tokens",
    "tokenizer.ggml.token_type",
    "tokenizer.ggml.add_space_prefix",
    "tokenizer.ggml.metaspace.prepend_scheme",
];

/// Tokenizers that merge as GPT-2 does, but spell their pieces as SentencePiece does.
const METASPACE_PRE_TOKENIZERS: [&str; 5] =
    ["domyn-small", "gemma4", "granite-embed-multi-311m", "mmbert", "sarvam-moe"];

// The types of token. Those of any other type are unused.
const NORMAL: u32 = 1;
const UNKNOWN: u32 = 2;
const CONTROL: u32 = 3;
const USER_DEFINED: u32 = 4;
const BYTE: u32 = 6;

impl VocabularyBuilder {
    /// Reads a GGUF file's tokenizer. The stop tokens are those that llama.cpp stops on.
    ///
    /// Only the metadata is touched, so `file` may be a memory map or a prefix. If the prefix is
    /// too short the error is [`VocabularyError::TruncatedGguf`]: double it and try again.
    pub fn from_gguf(file: &[u8]) -> Result<Self, VocabularyError> {
        let [model, pre, tokens, types, adds_space, prepend_scheme] = reader::find(file, KEYS)?;
        let (Some(model), Some(tokens)) = (model, tokens) else {
            return Err(VocabularyError::GgufWithoutTokenizer);
        };
        let (model, pre) = (model.string()?, pre.map(Value::string).transpose()?);
        let spell = spelling(model, pre)?;
        let strips_first_space = adds_space.map_or(Ok(model == "llama"), Value::boolean)?
            || matches!(model, "gpt2" | "gemma4")
                && prepend_scheme.map(Value::string).transpose()? == Some("first");
        let (pieces, kinds) = pieces_and_kinds(tokens, types)?;
        let roles = Roles::new(&pieces, &role_ids(file, pieces.len())?, pre);

        let mut builder = Self::default();
        for (token, (piece, kind)) in (0..).map(TokenId).zip(pieces.into_iter().zip(kinds)) {
            let kind = match kind {
                _ if roles.normal == Some(token) => NORMAL,
                _ if roles.control.contains(&token) => CONTROL,
                kind => kind,
            };
            match kind {
                NORMAL => builder.insert(token, spell(piece))?,
                BYTE => builder.insert(token, Vec::from_iter(fallback_byte(piece)))?,
                UNKNOWN | CONTROL | USER_DEFINED if !is_filler(piece, token) => {
                    builder.insert_added(token, piece.into(), piece.into(), kind != USER_DEFINED)?
                }
                _ => builder.insert(token, Vec::new())?,
            }
        }
        if strips_first_space {
            builder.strip_first_space();
        }
        Ok(builder.stop_tokens(roles.stop_tokens))
    }
}

/// Each token's piece, and each token's type.
fn pieces_and_kinds<'f>(
    tokens: Value<'f>,
    types: Option<Value<'f>>,
) -> Result<(Vec<&'f str>, Vec<u32>), VocabularyError> {
    let mut types = types.map(Value::items).transpose()?;
    let read = |piece: Result<Value<'f>, _>| {
        let piece = piece?;
        let kind = match types.as_mut().map(Iterator::next) {
            None => NORMAL,
            Some(Some(kind)) => kind?.integer()?,
            Some(None) => return Err(piece.expected("no more tokens than token types")),
        };
        Ok((piece.string()?, kind))
    };
    // One token more than a vocabulary may have is enough for the error.
    tokens.items()?.take(super::builder::MAX_TOKENS + 1).map(read).collect()
}

/// The token that the file gives each of [`ROLES`] to, of `count` tokens.
fn role_ids(file: &[u8], count: usize) -> Result<Vec<Option<TokenId>>, VocabularyError> {
    let read = |value: Value<'_>| {
        let token = Some(TokenId(value.integer()?)).filter(|token| token.index() < count);
        token.ok_or_else(|| value.expected("the id of one of the tokens"))
    };
    let values = reader::find(file, ROLES.map(|role| role.key))?;
    values.into_iter().map(|value| value.map(read).transpose()).collect()
}

/// Gives the bytes of a normal token's piece.
type Spell = fn(&str) -> Vec<u8>;

fn spelling(model: &str, pre: Option<&str>) -> Result<Spell, VocabularyError> {
    let is_metaspace = pre.is_some_and(|pre| METASPACE_PRE_TOKENIZERS.contains(&pre));
    match model {
        "gpt2" if pre == Some("soprano") => Ok(|piece| piece.into()),
        "gpt2" if !is_metaspace => Ok(byte_level),
        "gpt2" | "gemma4" | "llama" | "t5" => Ok(|piece| piece.replace('▁', " ").into()),
        _ => Err(VocabularyError::UnknownBytes { cause: format!("the GGUF model {model:?}") }),
    }
}

/// For a character outside the byte alphabet llama.cpp writes a complaint, so a piece with one
/// has no text.
fn byte_level(piece: &str) -> Vec<u8> {
    piece.chars().map(alphabet_byte).collect::<Option<_>>().unwrap_or_default()
}

/// Converters pad the tokens to the width of the logits. Older ones call these user-defined.
fn is_filler(piece: &str, token: TokenId) -> bool {
    piece == format!("[PAD{}]", token.0)
}
