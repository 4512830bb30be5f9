//! For every kind of constraint, masks equal the oracle's and walks never stall.

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{Compiler, TokenId, Vocabulary};
use maskwright_tests::generate::Kind;
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::{SingleBytes, o200k_builder, with_markers};

use crate::samples::{check_samples, for_each_kind, marked_vocabularies};
use crate::support::{Share, seed, smollm2};

fn check_walks(kind: Kind, cases: u32, vocabularies: &[Vocabulary], oracle_share: f64) {
    let finished = Share::default();
    check_samples(
        cases,
        vocabularies,
        |rng| kind.generate(rng),
        |sample| {
            let course = sample.course().with_oracle(oracle_share);
            for _ in 0..2 {
                finished.record(sample.walker.walk(&course, sample.rng)?.is_some());
            }
            Ok(())
        },
    );
    finished.assert_at_least(99, "walks finish");
}

for_each_kind!(on_small_vocabularies);
fn on_small_vocabularies(kind: Kind) {
    check_walks(kind, 200, &marked_vocabularies(SingleBytes::All), 0.2);
}

for_each_kind!(on_vocabularies_that_lack_bytes);
fn on_vocabularies_that_lack_bytes(kind: Kind) {
    let mut vocabularies = marked_vocabularies(SingleBytes::Most);
    // Most families cannot write a call at all if bytes are missing at random.
    if matches!(kind, Kind::Tools) {
        vocabularies.extend(marked_vocabularies(SingleBytes::MostAndMarkup));
    }
    check_walks(kind, 150, &vocabularies, 0.2);
}

for_each_kind!(on_real_vocabularies);
fn on_real_vocabularies(kind: Kind) {
    static REAL: LazyLock<[Vocabulary; 2]> = LazyLock::new(|| {
        let rng = &mut Rng::with_seed(seed());
        [o200k_builder(), smollm2()].map(|tokens| with_markers(tokens, rng).build().unwrap())
    });
    check_walks(kind, 20, &*REAL, 0.01);
}

#[test]
fn a_repeat_goes_on_with_a_byte_that_only_longer_tokens_have() {
    let runs = (2..20).map(|length| Some(" ".repeat(length)));
    let vocabulary = Vocabulary::new([None].into_iter().chain(runs), [TokenId(0)]).unwrap();
    let mut matcher = Compiler::new(vocabulary.clone()).regex(" *").unwrap().matcher();
    check_mask(&mut matcher, &vocabulary).unwrap();
    assert_eq!(matcher.accept_all(&[TokenId(1), TokenId(2)]), Ok(true));
}
