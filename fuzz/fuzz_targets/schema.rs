//! Any text is either refused, or compiles to a grammar with no dead end.
#![no_main]

use maskwright::Vocabulary;
use maskwright_tests::constraint::Constraint;

libfuzzer_sys::fuzz_target!(|schema: &str| {
    maskwright_fuzz::walk(&Vocabulary::bytes(), &Constraint::JsonSchema(schema.into()));
});
