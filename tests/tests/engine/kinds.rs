//! For every kind of constraint, masks equal the oracle's and walks never stall.

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{Compiler, TokenId, Vocabulary};
use maskwright_tests::generate::{Case, Kind};
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::{SingleBytes, o200k_builder, with_markers};
use proptest::strategy::Strategy;

use crate::samples::{check_samples, for_each_kind, marked_vocabularies};
use crate::support::{seed, smollm2};

fn check_walks(
    constraints: impl Strategy<Value = Case>,
    cases: u32,
    vocabularies: &[Vocabulary],
    oracle_share: f64,
) {
    check_samples(cases, vocabularies, constraints, |sample| {
        let course = sample.course().with_oracle(oracle_share);
        for _ in 0..2 {
            sample.walker.walk(&course, sample.rng)?;
        }
        Ok(())
    });
}

for_each_kind!(on_small_vocabularies);
fn on_small_vocabularies(kind: Kind) {
    check_walks(kind.cases(), 160, &marked_vocabularies(SingleBytes::All), 0.2);
}

for_each_kind!(on_vocabularies_that_lack_bytes);
fn on_vocabularies_that_lack_bytes(kind: Kind) {
    let mut vocabularies = marked_vocabularies(SingleBytes::Most);
    // Most families cannot write a call at all if bytes are missing at random.
    if matches!(kind, Kind::Tools) {
        vocabularies.extend(marked_vocabularies(SingleBytes::MostAndMarkup));
    }
    check_walks(kind.cases(), 100, &vocabularies, 0.2);
}

for_each_kind!(on_real_vocabularies);
fn on_real_vocabularies(kind: Kind) {
    static REAL: LazyLock<[Vocabulary; 2]> = LazyLock::new(|| {
        let rng = &mut Rng::with_seed(seed());
        [o200k_builder(), smollm2()].map(|tokens| with_markers(tokens, rng).build().unwrap())
    });
    // Long tokens make an ambiguous grammar's masks take minutes: see `slow_steps.rs`.
    let constraints = kind.cases().prop_filter("unambiguous", |case| !case.may_be_ambiguous());
    check_walks(constraints, 16, &*REAL, 0.01);
}

#[test]
fn a_repeat_goes_on_with_a_byte_that_only_longer_tokens_have() {
    let runs = (2..20).map(|length| Some(" ".repeat(length)));
    let vocabulary = Vocabulary::new([None].into_iter().chain(runs), [TokenId(0)]).unwrap();
    let mut matcher = Compiler::new(vocabulary.clone()).regex(" *").unwrap().matcher();
    check_mask(&mut matcher, &vocabulary).unwrap();
    assert_eq!(matcher.accept_all(&[TokenId(1), TokenId(2)]), Ok(true));
}
