//! Any tokenizer file is either refused, or gives a vocabulary whose masks are right.
//!
//! `fuzz/seeds/tokenizer/` has seeds.
#![no_main]

use maskwright::{TokenId, VocabularyBuilder};
use maskwright_tests::constraint::Constraint;

/// One large id makes a large vocabulary, on which the oracle would starve the fuzzer.
const MAX_WALKED_WIDTH: usize = 4096;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let readers = [
        VocabularyBuilder::from_tokenizer_json,
        VocabularyBuilder::from_tiktoken,
        VocabularyBuilder::from_tekken,
    ];
    let as_text = str::from_utf8(file).into_iter().flat_map(|text| readers.map(|read| read(text)));
    for tokens in as_text.chain([VocabularyBuilder::from_gguf(file)]).flatten() {
        if let Ok(vocabulary) = tokens.stop_tokens([TokenId(0)]).build()
            && vocabulary.width() <= MAX_WALKED_WIDTH
        {
            maskwright_fuzz::walk(&vocabulary, &Constraint::JsonSchema("{}".into()));
        }
    }
});
