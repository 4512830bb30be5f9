//! Any tokenizer file is either refused, or gives a vocabulary whose masks are right.
#![no_main]

use maskwright::{TokenId, VocabularyBuilder};

/// One large id makes a large vocabulary, on which the oracle would starve the fuzzer.
const MAX_WALKED_WIDTH: usize = 4096;

libfuzzer_sys::fuzz_target!(|file: &str| {
    let loaded =
        [VocabularyBuilder::from_tokenizer_json(file), VocabularyBuilder::from_tiktoken(file)];
    for tokens in loaded.into_iter().flatten() {
        if let Ok(vocabulary) = tokens.stop_tokens([TokenId(0)]).build()
            && vocabulary.width() <= MAX_WALKED_WIDTH
        {
            maskwright_fuzz::walk(&vocabulary, "{}");
        }
    }
});
