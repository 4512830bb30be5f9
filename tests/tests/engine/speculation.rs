//! Rollback, clones and drafts leave a matcher just as a fresh replay of its tokens would.

use maskwright::MatcherOptions;
use maskwright_tests::generate::Kind;
use maskwright_tests::session::check_moves;
use maskwright_tests::vocabularies::SingleBytes;

use crate::samples::{check_samples, for_each_kind, marked_vocabularies};

fn check_sessions(kind: Kind, cases: u32, has_budget: bool) {
    let vocabularies = marked_vocabularies(SingleBytes::All);
    check_samples(cases, &vocabularies, kind.cases(), |sample| {
        let mut options = MatcherOptions::default();
        if has_budget {
            let least = sample.grammar.matcher().tokens_needed()?;
            options = options.max_tokens(least + sample.rng.usize(..12));
        }
        let moves = [(); 40].map(|()| [sample.rng.u8(..), sample.rng.u8(..)]);
        Ok(check_moves(&sample.grammar, &options, &moves)?)
    });
}

for_each_kind!(any_moves_equal_a_replay);
fn any_moves_equal_a_replay(kind: Kind) {
    check_sessions(kind, 160, false);
}

for_each_kind!(any_moves_under_a_budget_equal_a_replay);
fn any_moves_under_a_budget_equal_a_replay(kind: Kind) {
    check_sessions(kind, 10, true);
}
