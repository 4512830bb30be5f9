//! Any text, read as GBNF or as Lark, is either refused or compiles to a grammar with no dead end.
//!
//! The files in `grammars/` make good seeds.
#![no_main]

use maskwright_fuzz::{MARKED_BYTES, walk};
use maskwright_tests::constraint::Constraint;

libfuzzer_sys::fuzz_target!(|grammar: &str| {
    for read_as in [Constraint::Gbnf, Constraint::Lark] {
        walk(&MARKED_BYTES, &read_as(grammar.into()));
    }
});
