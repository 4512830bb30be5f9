//! A real vocabulary, and small generated ones that are far nastier.

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{TokenId, Vocabulary, VocabularyBuilder};

use crate::generate::{Layout, any_value, spell};

/// o200k's `<|endoftext|>`.
pub const O200K_STOP: TokenId = TokenId(199_999);

/// The text of each o200k token, by id. The last two, a gap and the stop token, have none.
pub fn o200k_tokens() -> Vec<Option<Vec<u8>>> {
    let encoding = tiktoken_rs::o200k_base_singleton();
    (0..O200K_STOP.0).map(|id| encoding.decode_bytes(&[id]).ok()).chain([None]).collect()
}

/// The o200k vocabulary with its encoder, prepared once per process.
pub fn o200k() -> Vocabulary {
    static PREPARED: LazyLock<Vocabulary> = LazyLock::new(|| {
        let tokens = VocabularyBuilder::from_tokens(o200k_tokens()).stop_tokens([O200K_STOP]);
        tokens.encoder(o200k_encode).build().expect("o200k is a sound vocabulary")
    });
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
    let is_syntax = |byte: &u8| br#"{}[]:,"\-.0123456789truefalsn"#.contains(byte);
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

    let first_stop = tokens.len() as u32;
    tokens.extend([None, None]);
    let width = tokens.len() + rng.usize(..70);
    VocabularyBuilder::from_tokens(tokens)
        .stop_tokens([first_stop, first_stop + 1].map(TokenId))
        .logits_width(width)
        .build()
        .expect("a generated vocabulary is sound")
}
