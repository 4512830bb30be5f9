//! Any structural tag is either refused, or compiles to a grammar with no dead end.
//!
//! `fuzz/seeds/tag/` has seeds.
#![no_main]

use maskwright_fuzz::{MARKED_BYTES, walk};
use maskwright_tests::constraint::Constraint;

libfuzzer_sys::fuzz_target!(|tag: &str| {
    walk(&MARKED_BYTES, &Constraint::StructuralTag(tag.into()));
});
