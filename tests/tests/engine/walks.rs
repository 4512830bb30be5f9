//! Whatever is picked from the masks, none is ever empty and the finished text is valid.

use maskwright::Vocabulary;
use maskwright_tests::vocabularies::{SingleBytes, o200k};

use crate::support::{check_schemas, small_vocabularies};

fn check_walks(cases: u32, vocabularies: &[Vocabulary]) {
    check_schemas(cases, vocabularies, |trial| trial.walk(6, 0.0));
}

#[test]
fn over_single_bytes() {
    check_walks(5000, &[Vocabulary::bytes()]);
}

#[test]
fn over_small_vocabularies() {
    check_walks(4000, &small_vocabularies(SingleBytes::All));
}

#[test]
fn over_vocabularies_that_lack_bytes() {
    check_walks(2000, &small_vocabularies(SingleBytes::Most));
}

#[test]
fn over_o200k() {
    check_walks(600, &[o200k()]);
}
