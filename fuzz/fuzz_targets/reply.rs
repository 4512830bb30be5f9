//! A reply that no constraint has shaped reads the same whole as in pieces.
//!
//! An input is a seed for the request, and then bytes. Those from 128 stand for markers and other
//! fragments of replies.
#![no_main]

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{Compiler, SchemaOptions, TokenId, ToolFamily};
use maskwright_fuzz::MARKED_BYTES;
use maskwright_tests::generate::{any_request, fragments};

static FRAGMENTS: LazyLock<Vec<&str>> = LazyLock::new(|| fragments().collect());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&seed, bytes)) = input.split_first() else { return };
    let family = ToolFamily::names().nth(usize::from(seed) % ToolFamily::names().count()).unwrap();
    let request = any_request(&mut Rng::with_seed(seed.into()), family);
    let compiler = Compiler::new(MARKED_BYTES.clone());
    let Ok(parser) = compiler.reply_parser(&request, &SchemaOptions::default()) else { return };

    let fragment = |byte: u8| FRAGMENTS.get(usize::from(byte.checked_sub(128)?)).copied();
    let piece = |&byte: &u8| fragment(byte).map_or_else(|| char::from(byte).into(), String::from);
    let text = String::from_iter(bytes.iter().map(piece));
    let mut streaming = parser.clone();
    for c in text.chars() {
        streaming.push_text(c.encode_utf8(&mut [0; 4]));
    }
    assert_eq!(streaming.finish().1, parser.clone().parse_text(&text), "{text:?}");

    // Tokens can also break off inside a character.
    let marker = |byte| MARKED_BYTES.special_token(fragment(byte)?);
    parser.parse(bytes.iter().map(|&byte| marker(byte).unwrap_or(TokenId(byte.into()))));
});
