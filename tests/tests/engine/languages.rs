//! Grammars agree with a naive recogniser, and regexes with the `regex` crate.

use std::cell::Cell;

use fastrand::Rng;
use maskwright::{CompileError, CompileErrorKind, Compiler, Grammar, SchemaOptions, TokenId};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::{
    ALPHABET, Rules, SPECIAL_CHAR, any_regex, deterministic_grammars, large_grammars, seeded,
    small_grammars,
};
use maskwright_tests::judge::{Verdict, recognize};
use maskwright_tests::vocabularies::{SPECIAL, byte_tokens, with_markers};
use maskwright_tests::walk::{Course, Walker};
use proptest::strategy::{BoxedStrategy, Strategy};
use regex::Regex;

use crate::support::{PrintOnPanic, Share, accepts, blaming, check_all, scaled, seed};

const DEAD: Verdict = Verdict { is_live: false, is_complete: false };
const MAX_WALKED_CHARS: usize = 14;
/// The characters that Python or JavaScript class differently from the `regex` crate. A text with
/// one of them may be withheld.
const DISPUTED: &str =
    r"[[\w--[[\p{L}0-9_]&&\p{Age=14.0}]]\p{No}\r\x1c-\x1f\x85\u2028\u2029\uFEFF\u212Aİı]";
/// One of each class that the generated regexes tell apart. The Kelvin sign is a `k` too.
const REGEX_ALPHABET: [char; 14] =
    ['a', 'b', 'c', 'A', '\u{212a}', 'K', ' ', '\n', '"', '1', '٣', 'é', 'É', '🦊'];

fn byte_compiler() -> Compiler {
    Compiler::new(with_markers(byte_tokens(), &mut Rng::with_seed(0)).build().unwrap())
}

/// `None` if nothing satisfies the constraint.
fn satisfiable(compiled: Result<Grammar, CompileError>) -> Option<Grammar> {
    compiled.map_err(|error| assert_eq!(error.kind(), &CompileErrorKind::Unsatisfiable)).ok()
}

/// Inserts, removes or replaces one character.
fn mutated(text: &[char], alphabet: &[char], rng: &mut Rng) -> Vec<char> {
    let (mut text, at) = (text.to_vec(), rng.usize(..=text.len()));
    let end = text.len().min(at + rng.usize(..2));
    text.splice(at..end, rng.choice(alphabet).copied().filter(|_| at == end || rng.bool()));
    text
}

/// What the masks say of `text`.
fn verdict(grammar: &Grammar, text: &[char]) -> Verdict {
    let special = grammar.vocabulary().special_token(SPECIAL).unwrap();
    let tokens = text.iter().flat_map(|&c| match c {
        SPECIAL_CHAR => vec![special],
        _ => c.to_string().bytes().map(|byte| TokenId(byte.into())).collect(),
    });
    let mut matcher = grammar.matcher();
    for token in tokens {
        let is_allowed = matcher.mask().unwrap().contains(token);
        assert_eq!(matcher.accept(token), Ok(is_allowed), "{token:?} in {text:?}");
        if !is_allowed {
            return DEAD;
        }
    }
    Verdict { is_live: true, is_complete: matcher.can_stop() }
}

/// Takes random walks through the language as the recognizer sees it. At each step the engine must
/// agree about every next character, and about one mutation of the text.
fn check_grammars(
    cases: u32,
    walks: usize,
    grammars: BoxedStrategy<Rules>,
    write: fn(&Rules) -> Constraint,
) {
    let (compiler, live, complete) = (byte_compiler(), Share::default(), Share::default());
    check_all(cases, (grammars, seeded(Rng::fork)), |(rules, mut rng)| {
        let constraint = write(&rules);
        let check = || {
            let grammar = satisfiable(constraint.compile(&compiler, &SchemaOptions::default()));
            let has_valid_text = Cell::new(false);
            let is_live = |text: &[char]| {
                let expected = recognize(&rules, text);
                let found = grammar.as_ref().map_or(DEAD, |grammar| verdict(grammar, text));
                assert_eq!(found, expected, "{:?}", String::from_iter(text));
                live.record(expected.is_live);
                has_valid_text.update(|has| has || expected.is_complete);
                expected.is_live
            };
            for _ in 0..walks {
                let mut text = Vec::new();
                while is_live(&text) && text.len() < MAX_WALKED_CHARS {
                    let longer = ALPHABET.map(|c| [&text[..], &[c]].concat());
                    let choices = Vec::from_iter(longer.into_iter().filter(|text| is_live(text)));
                    let Some(next) = rng.choice(choices) else { break };
                    text = next;
                    is_live(&mutated(&text, &ALPHABET, &mut rng));
                }
                complete.record(has_valid_text.take());
            }
            Ok(())
        };
        blaming(|| format!("{constraint:?}"), check)
    });
    live.assert_at_least(10, "texts are live");
    complete.assert_at_least(10, "walks meet a valid text");
}

fn gbnf(rules: &Rules) -> Constraint {
    Constraint::Gbnf(rules.gbnf())
}

fn lark(rules: &Rules) -> Constraint {
    Constraint::Lark(rules.lark())
}

fn ignoring_spaces(grammars: BoxedStrategy<Rules>) -> BoxedStrategy<Rules> {
    grammars.prop_map(|rules| Rules { ignores_spaces: true, ..rules }).boxed()
}

#[test]
fn gbnf_agrees_with_the_recognizer() {
    check_grammars(1000, 1, small_grammars(), gbnf);
    check_grammars(60, 4, large_grammars(), gbnf);
    check_grammars(30, 4, deterministic_grammars(), gbnf);
}

#[test]
fn lark_agrees_with_the_recognizer() {
    check_grammars(500, 1, small_grammars(), lark);
    check_grammars(30, 4, large_grammars(), lark);
}

#[test]
fn lark_that_ignores_spaces_agrees_with_the_recognizer() {
    check_grammars(600, 1, ignoring_spaces(small_grammars()), lark);
    check_grammars(40, 4, ignoring_spaces(large_grammars()), lark);
}

#[test]
fn regexes_agree_with_the_regex_crate() {
    let (compiler, rng) = (byte_compiler(), &mut Rng::with_seed(seed()));
    let (walker, matched) = (Walker::new(compiler.vocabulary()), Share::default());
    let disputed = Regex::new(DISPUTED).unwrap();
    for _ in 0..scaled(400) {
        let pattern = any_regex(rng);
        let _context = PrintOnPanic(pattern.clone());
        let judge = Regex::new(&format!(r"\A(?:{pattern})\z")).unwrap();
        let grammar = satisfiable(compiler.regex(&pattern));
        let mut texts: Vec<Vec<char>> = vec![Vec::new()];
        if let Some(grammar) = &grammar {
            let course = Course::new(grammar, "").with_hints(REGEX_ALPHABET);
            for _ in 0..4 {
                let output = walker.walk(&course, rng).unwrap();
                texts.push(String::from_utf8(output.text).unwrap().chars().collect());
            }
        }
        for index in 0..60 {
            texts.push(mutated(&texts[index / 4], &REGEX_ALPHABET, rng));
        }
        for text in texts.iter().map(String::from_iter) {
            let is_accepted = grammar.as_ref().is_some_and(|grammar| accepts(grammar, &text));
            if is_accepted || !disputed.is_match(&text) {
                assert_eq!(is_accepted, judge.is_match(&text), "{text:?}");
            }
            matched.record(is_accepted);
        }
    }
    matched.assert_at_least(15, "texts match");
}
