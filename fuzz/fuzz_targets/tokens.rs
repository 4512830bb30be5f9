//! Wherever the fuzzer's choice of tokens leads a schema, the mask equals the oracle's.
//!
//! An input is a schema's text, a zero byte, and then two bytes for each choice.
#![no_main]

use maskwright::{KeyOrder, SchemaOptions};
use maskwright_fuzz::{SMALL, compile};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::fault::FaultKind;
use maskwright_tests::oracle::check_mask;

fn follow(schema: &str, key_order: KeyOrder, choices: &[[u8; 2]]) -> Result<(), FaultKind> {
    let options = SchemaOptions::default().key_order(key_order);
    let Some(grammar) = compile(&SMALL, &Constraint::JsonSchema(schema.into()), &options) else {
        return Ok(());
    };
    let mut matcher = grammar.matcher();
    for &choice in choices {
        check_mask(&mut matcher, &SMALL)?;
        let mask = matcher.mask()?;
        let token = mask.iter().nth(usize::from(u16::from_le_bytes(choice)) % mask.count().max(1));
        assert!(matcher.accept(token.ok_or(FaultKind::EmptyMask)?)?);
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let Some(Ok(schema)) = parts.next().map(str::from_utf8) else { return };
    let (choices, _) = parts.next().unwrap_or_default().as_chunks();
    for key_order in [KeyOrder::Declared, KeyOrder::Any] {
        match follow(schema, key_order, choices) {
            Ok(()) | Err(FaultKind::Matcher(_)) => {}
            Err(fault) => panic!("{fault}"),
        }
    }
});
