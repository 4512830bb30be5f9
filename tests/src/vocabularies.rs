//! A real vocabulary, and small generated ones whose tokens cross far more boundaries.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{TokenId, Vocabulary, VocabularyBuilder};

use crate::generate::{Layout, any_value, fragments, spell};

/// o200k's `<|endoftext|>`.
pub const O200K_STOP: TokenId = TokenId(199_999);

/// The text of each o200k token, by id. The last two, a gap and the stop token, have none.
pub fn o200k_tokens() -> Vec<Option<Vec<u8>>> {
    let encoding = tiktoken_rs::o200k_base_singleton();
    (0..O200K_STOP.0).map(|id| encoding.decode_bytes(&[id]).ok()).chain([None]).collect()
}

/// o200k with its stop token and its encoder.
pub fn o200k_builder() -> VocabularyBuilder {
    VocabularyBuilder::from_tokens(o200k_tokens()).stop_tokens([O200K_STOP]).encoder(o200k_encode)
}

/// The o200k vocabulary, prepared once per process.
pub fn o200k() -> Vocabulary {
    static PREPARED: LazyLock<Vocabulary> =
        LazyLock::new(|| o200k_builder().build().expect("o200k is a sound vocabulary"));
    PREPARED.clone()
}

/// Splits `text` into tokens as o200k's own encoder does.
pub fn o200k_encode(text: &str) -> Vec<TokenId> {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).into_iter().map(TokenId).collect()
}

/// Which bytes a generated vocabulary can write on their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SingleBytes {
    /// All 256.
    All,
    /// Those of JSON's syntax and most others. The rest survive only inside longer tokens.
    Most,
    /// The same of ASCII. As in SentencePiece, no token splits a character, and most of the other
    /// characters have a token to themselves.
    Ascii,
    /// As `Most`, and also those that the fixed text of tool calls is mostly made of.
    MostAndMarkup,
}

/// Spellings that [`spell`] never writes.
const ODD_SPELLINGS: &[&str] = &[
    r#"{"\u0061":"\ud83e\udd8a\u00E9\/\b","a":"\\\"","\u0061b":"\udd8a\ud83e"}"#,
    "[-0.0e-1,1E+2,1.0,10e-1,00,1.e,0.50,12e0,1e400]",
    "[ \n\t\r  {\n    \"a\" : [ ] ,\r\n\"b\":{ }}                                      ]",
    r#"{"a":1,"a":1,"b":[1,1,"a","a",[],[],{},{}],"x":0,"x":0}]}]}"#,
];

/// Generates about a thousand tokens that start and end anywhere in a JSON text: they hold several
/// keys or items, split escapes and characters, and duplicate each other. There are gaps among
/// the ids, two stop tokens, and padding after them.
pub fn small_vocabulary(rng: &mut Rng, single_bytes: SingleBytes) -> Vocabulary {
    let tokens = json_tokens(rng, single_bytes);
    let tokens = keeping_to(single_bytes, tokens, rng);
    let width = tokens.len() + 2 + rng.usize(..70);
    with_two_stops(tokens).logits_width(width).build().expect("a generated vocabulary is sound")
}

/// As [`small_vocabulary`] without the padding, and with more tokens: those that cross the
/// terminals, markers and JSON values of generated constraints, and some that are a whole marker.
pub fn small_tokens(rng: &mut Rng, single_bytes: SingleBytes) -> VocabularyBuilder {
    with_two_stops(mixed_tokens(rng, single_bytes))
}

/// As [`small_tokens`], with many that begin with a space, and a decoder that applies `strip` to
/// the first token of a text.
pub fn spaced_tokens(
    rng: &mut Rng,
    single_bytes: SingleBytes,
    strip: fn(&[u8]) -> Vec<u8>,
) -> VocabularyBuilder {
    let mut tokens = mixed_tokens(rng, single_bytes);
    let spaced =
        tokens.iter().flatten().filter(|_| rng.bool()).map(|text| [b" ", &**text].concat());
    tokens.extend(Vec::from_iter(spaced.chain([b" ".into(), b"  ".into()]).map(Some)));
    let first = (0..).map(TokenId).zip(&tokens).map(|(id, text)| (id, text.as_deref().map(strip)));
    let first = Vec::from_iter(first);
    with_two_stops(tokens).first_token_bytes(first)
}

fn mixed_tokens(rng: &mut Rng, single_bytes: SingleBytes) -> Vec<Option<Vec<u8>>> {
    let mut tokens = json_tokens(rng, single_bytes);
    let (fragments, letters) = (Vec::from_iter(fragments()), ["a", "b", "c", " ", "é"]);
    for pool in [&fragments[..], &letters].repeat(150) {
        let text = [(); 4].map(|()| pool[rng.usize(..pool.len())]).concat().into_bytes();
        let start = rng.usize(..=text.len().saturating_sub(2));
        let piece = Vec::from_iter(text.into_iter().skip(start).take(rng.usize(2..14)));
        tokens.push((piece.len() > 1).then_some(piece));
    }
    let added = FAMILY_MARKERS.iter().filter(|_| rng.bool()).chain([&ADDED]);
    tokens.extend(added.map(|&name| Some(name.into())));
    keeping_to(single_bytes, tokens, rng)
}

fn keeping_to(
    single_bytes: SingleBytes,
    mut tokens: Vec<Option<Vec<u8>>>,
    rng: &mut Rng,
) -> Vec<Option<Vec<u8>>> {
    if single_bytes == SingleBytes::Ascii {
        tokens.retain(|token| token.as_ref().is_none_or(|text| str::from_utf8(text).is_ok()));
        let text = String::from_utf8(tokens.iter().flatten().flatten().copied().collect());
        let wide =
            BTreeSet::from_iter(text.expect("each is UTF-8").chars().filter(|c| !c.is_ascii()));
        tokens.extend(
            wide.into_iter().filter(|_| rng.u8(..8) > 0).map(|c| Some(c.to_string().into())),
        );
    }
    tokens
}

/// A vocabulary small enough to search: the characters of `texts`, and a few longer pieces of them.
/// As in [`byte_tokens`], an ASCII character's id is its byte.
pub fn tokens_of_texts(texts: &[String], rng: &mut Rng) -> VocabularyBuilder {
    const PIECES_PER_TEXT: usize = 4;
    let mut pieces = BTreeSet::new();
    for text in texts.iter().filter(|text| !text.is_empty()) {
        // The engine offers JSON's escapes only if it can write all of them.
        let escapes = if text.contains('\\') { "\"u0123456789abcdef" } else { "" };
        pieces.extend(text.chars().chain(escapes.chars()).map(String::from));
        let chars = Vec::from_iter(text.chars());
        for _ in 0..PIECES_PER_TEXT {
            // The search covers the end of a text, so the pieces come from there.
            let start = chars.len() - 1 - rng.usize(..chars.len().min(12));
            pieces.insert(chars[start..].iter().take(rng.usize(2..6)).collect());
        }
    }
    let ascii = (0..128u8).map(|byte| pieces.take(&char::from(byte).to_string()));
    let tokens = Vec::from_iter(ascii).into_iter().chain(pieces.into_iter().map(Some));
    with_two_stops(tokens.map(|text| text.map(String::into_bytes)).collect())
}

/// A token for each byte, with the byte as its id, and two stop tokens.
pub fn byte_tokens() -> VocabularyBuilder {
    with_two_stops((0..=u8::MAX).map(|byte| Some(vec![byte])).collect())
}

fn with_two_stops(mut tokens: Vec<Option<Vec<u8>>>) -> VocabularyBuilder {
    let first_stop = tokens.len() as u32;
    tokens.extend([None, None]);
    VocabularyBuilder::from_tokens(tokens).stop_tokens([first_stop, first_stop + 1].map(TokenId))
}

fn json_tokens(rng: &mut Rng, single_bytes: SingleBytes) -> Vec<Option<Vec<u8>>> {
    let is_markup = |byte: &u8| byte.is_ascii_alphabetic() || b"<>/=|_() \n".contains(byte);
    let is_syntax = |byte: &u8| {
        br#"{}[]:,"\-.0123456789truefalsn"#.contains(byte)
            || single_bytes == SingleBytes::MostAndMarkup && is_markup(byte)
    };
    let mut tokens: Vec<Option<Vec<u8>>> = (0..=u8::MAX)
        .filter(|byte| single_bytes == SingleBytes::All || is_syntax(byte) || rng.u8(..8) > 0)
        .map(|byte| Some(vec![byte]))
        .collect();

    let mut texts: Vec<String> = ODD_SPELLINGS.iter().map(|&text| text.into()).collect();
    for _ in 0..32 {
        let layout = if rng.u8(..4) == 0 { Layout::Spaced } else { Layout::Compact };
        texts.push(spell(&any_value(rng, 2), layout, rng));
    }
    for text in texts.iter().map(String::as_bytes) {
        tokens.push(Some(text.to_vec()));
        for _ in 0..text.len() {
            let start = rng.usize(..text.len());
            let length = if rng.bool() { rng.usize(2..5) } else { rng.usize(5..40) };
            let piece = &text[start..text.len().min(start + length)];
            tokens.push((piece.len() > 1).then(|| piece.to_vec()));
        }
    }
    rng.shuffle(&mut tokens);
    tokens
}

/// The name of a token that has no text.
pub const SPECIAL: &str = "<special>";
/// The name of a token that is also text, where the vocabulary has a token spelled that way.
pub const ADDED: &str = "<added>";
/// The name of a stop token.
pub const NAMED_STOP: &str = "<stop>";

/// What the built-in tool families may have tokens for.
pub(crate) const FAMILY_MARKERS: &[&str] = &[
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<arg_key>",
    "</arg_key>",
    "<arg_value>",
    "</arg_value>",
    "<|python_tag|>",
    "[THINK]",
    "[/THINK]",
    "[TOOL_CALLS]",
    "[ARGS]",
    "[CALL_ID]",
    "<|start|>",
    "<|channel|>",
    "<|constrain|>",
    "<|message|>",
    "<|end|>",
    "<|call|>",
    "<|return|>",
    "<|tool_calls_section_begin|>",
    "<|tool_calls_section_end|>",
    "<|tool_call_begin|>",
    "<|tool_call_argument_begin|>",
    "<|tool_call_end|>",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁calls▁end｜>",
    "<｜tool▁call▁begin｜>",
    "<｜tool▁call▁end｜>",
    "<｜tool▁sep｜>",
    "｜DSML｜",
];

/// Names [`SPECIAL`], [`ADDED`], [`NAMED_STOP`] and most of the tool families' markers. One that
/// some token spells becomes an added token, and the others special ones.
pub fn with_markers(mut tokens: VocabularyBuilder, rng: &mut Rng) -> VocabularyBuilder {
    let markers = FAMILY_MARKERS.iter().copied().filter(|_| rng.u8(..4) > 0);
    for (name, id) in
        [SPECIAL, ADDED, NAMED_STOP].into_iter().chain(markers).zip(tokens.next_id().0..)
    {
        let stops = [NAMED_STOP, "<|call|>", "<|return|>"].contains(&name);
        tokens = match tokens.token_id(name) {
            Some(token) if !stops => tokens.special_token(name, token).text_token(token),
            _ => tokens.special_token(name, TokenId(id)).stop_tokens(stops.then_some(TokenId(id))),
        };
    }
    tokens
}
