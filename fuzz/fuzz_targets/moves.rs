//! Any accepts, rollbacks, clones and drafts leave a matcher as a fresh replay would, for every
//! kind of constraint, with a budget or without.
//!
//! An input is the kind, two bytes of seed for the constraint, the budget, and two bytes a move.
#![no_main]

use fastrand::Rng;
use maskwright::{MatchError, MatcherOptions, SchemaOptions};
use maskwright_fuzz::{SMALL, compile};
use maskwright_tests::generate::Kind;
use maskwright_tests::session::check_moves;

/// Each move is checked by a replay, so more would starve the fuzzer.
const MAX_MOVES: usize = 64;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[kind, low, high, budget], moves)) = input.split_first_chunk() else { return };
    let rng = &mut Rng::with_seed(u16::from_le_bytes([low, high]).into());
    let constraint = Kind::ALL[usize::from(kind) % Kind::ALL.len()].generate(rng);
    let Some(grammar) = compile(&SMALL, &constraint, &SchemaOptions::default()) else { return };
    let (moves, _) = moves[..moves.len().min(2 * MAX_MOVES)].as_chunks();
    let result = grammar.matcher().tokens_needed().and_then(|least| {
        let mut options = MatcherOptions::default();
        options.max_tokens = (budget < 128).then_some(least + usize::from(budget % 32));
        check_moves(&grammar, &options, moves)
    });
    assert!(
        matches!(result, Ok(()) | Err(MatchError::LimitExceeded { .. })),
        "{result:?} for {constraint:?}"
    );
});
