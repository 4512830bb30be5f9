//! A budgeted mask is never empty, and holds no token that an exhaustive search finds too costly.
//!
//! The budget may still refuse a token that would fit. How often it does is printed.

use fastrand::Rng;
use maskwright::CompileErrorKind::Unwritable;
use maskwright::{Compiler, Grammar, MatcherOptions, SchemaOptions, TokenId, Vocabulary};
use maskwright_tests::generate::Kind;
use maskwright_tests::oracle::{BudgetSearch, SearchError};
use maskwright_tests::vocabularies::{SingleBytes, byte_tokens, tokens_of_texts, with_markers};
use maskwright_tests::walk::{Course, Walker};
use serde_json::Value;

use crate::samples::{Sample, check_samples, for_each_kind, marked_vocabularies};
use crate::support::{Outcome, Share, allowed, patient_compiler};

/// The tokens that the search for one mask may try.
const MAX_TRIES: usize = 20_000;
/// Each try is far slower in an ambiguous grammar.
const MAX_AMBIGUOUS_TRIES: usize = 1_000;

#[derive(Default)]
struct Tally {
    /// Of the masks that were searched, those from which the budget must remove a valid token.
    binding: Share,
    /// Of the same, those that hold every token that fits.
    exact: Share,
}

impl Tally {
    fn finish(&self) {
        self.binding.assert_at_least(2, "searched masks must lose a token");
        self.exact.assert_at_least(50, "searched masks hold every token that fits");
    }
}

/// Takes a budgeted walk, and checks its masks from the last one back, until a search is too large.
fn check_walk(
    grammar: &Grammar,
    walker: &Walker,
    sample: &mut Sample<'_>,
    tally: &Tally,
) -> Outcome {
    let vocabulary = grammar.vocabulary();
    let max_tries = if sample.has_slow_masks { MAX_AMBIGUOUS_TRIES } else { MAX_TRIES };
    let max_tokens = grammar.matcher().tokens_needed()? + sample.rng.usize(..6);
    let course = Course::of(grammar, sample.constraint).with_budget(max_tokens);
    let tokens = walker.walk(&course, sample.rng)?.tokens;
    let mut plain = grammar.matcher();
    let mut budgeted = grammar.matcher_with(&MatcherOptions::default().max_tokens(max_tokens))?;
    assert!(plain.accept_all(&tokens)? && budgeted.accept_all(&tokens)?);
    for written in (0..tokens.len()).rev() {
        plain.rollback(1)?;
        budgeted.rollback(1)?;
        let (left, needed) = (max_tokens - written, plain.tokens_needed()?);
        let mut search = BudgetSearch::new(&plain, vocabulary.stop_tokens(), max_tries);
        let found = search.fitting_tokens(left);
        let found = found.and_then(|fitting| Ok((fitting, search.can_stop_within(needed)?)));
        let (fitting, is_enough) = match found {
            Err(SearchError::TooLarge) => break,
            found => found?,
        };
        let (mask, text) = (allowed(&mut budgeted), vocabulary.decode(&tokens[..written]));
        let place = || format!("after `{}`, with {left} left", text.escape_ascii());
        assert!(is_enough, "the {needed} tokens said to be needed are too few {}", place());
        assert!(!mask.is_empty(), "the mask is empty {}", place());
        for &token in &mask {
            let bytes = vocabulary.token_bytes(token).unwrap_or_default().escape_ascii();
            let fits = fitting.binary_search(&token).is_ok();
            assert!(fits, "{token:?} (`{bytes}`) is allowed {}, but cannot fit", place());
        }
        tally.binding.record(fitting.len() < plain.mask()?.count());
        tally.exact.record(mask == fitting);
    }
    Ok(())
}

// Each constraint gets a vocabulary of a few dozen tokens, cut from two of its own texts. The search
// then reaches several tokens back from the end.
for_each_kind!(on_tiny_vocabularies);
fn on_tiny_vocabularies(kind: Kind) {
    let marked = |tokens| with_markers(tokens, &mut Rng::with_seed(0)).build().unwrap();
    let tally = Tally::default();
    check_samples(60, &[marked(byte_tokens())], kind.cases(), |mut sample| {
        let (course, mut texts) = (sample.course().with_roaming(4), vec!["a".to_owned()]);
        for _ in 0..2 {
            let text = sample.walker.walk(&course, sample.rng)?.text;
            texts.push(String::from_utf8_lossy(&text).into_owned());
        }
        // A schema or a choice is refused whole if some part of it cannot be written.
        let grammar = loop {
            let compiler = patient_compiler(&marked(tokens_of_texts(&texts, sample.rng)));
            match sample.constraint.compile(&compiler, sample.options) {
                Ok(grammar) => break grammar,
                Err(error) => match error.kind() {
                    Unwritable { text } if !texts.contains(text) => {
                        texts.extend([text.clone(), Value::from(&**text).to_string()]);
                    }
                    _ => return Err(format!("{error}, with the characters of {texts:?}").into()),
                },
            }
        };
        let walker = Walker::new(grammar.vocabulary());
        (0..2).try_for_each(|_| check_walk(&grammar, &walker, &mut sample, &tally))
    });
    tally.finish();
}

// Here the search reaches only a token or two back, but tokens split escapes and characters.
for_each_kind!(on_small_vocabularies);
fn on_small_vocabularies(kind: Kind) {
    let tally = Tally::default();
    check_samples(30, &marked_vocabularies(SingleBytes::All), kind.cases(), |mut sample| {
        check_walk(&sample.grammar.clone(), sample.walker, &mut sample, &tally)
    });
    tally.finish();
}

#[test]
fn the_search_counts_tokens_and_the_stop_token() {
    let [open, one, comma, close, both, stop] = [0, 1, 2, 3, 4, 5].map(TokenId);
    let vocabulary = Vocabulary::new(["[", "1", ",", "]", "1]"].map(Some), [stop]).unwrap();
    let schema = r#"{"type": "array", "minItems": 2}"#;
    let grammar = Compiler::new(vocabulary).json_schema(schema, &SchemaOptions::default()).unwrap();
    let mut matcher = grammar.matcher();
    let mut search = BudgetSearch::new(&matcher, &[stop], MAX_TRIES);
    // `[`, `1`, `,`, `1]` and the stop token.
    assert_eq!([4, 5].map(|left| search.can_stop_within(left).unwrap()), [false, true]);

    assert_eq!(matcher.accept_all(&[open, one, comma, one]), Ok(true));
    let mut search = BudgetSearch::new(&matcher, &[stop], MAX_TRIES);
    assert_eq!(search.fitting_tokens(1).unwrap(), []);
    assert_eq!(search.fitting_tokens(2).unwrap(), [close, both]);
    assert_eq!(search.fitting_tokens(3).unwrap(), [one, comma, close, both]);
    let mut search = BudgetSearch::new(&matcher, &[stop], 2);
    assert!(matches!(search.fitting_tokens(3), Err(SearchError::TooLarge)));
}
