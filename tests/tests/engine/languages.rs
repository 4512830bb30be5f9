//! Grammars agree with a naive recogniser, and regexes with the `regex` crate.

use fastrand::Rng;
use maskwright::{CompileError, CompileErrorKind, Compiler, Grammar, SchemaOptions, TokenId};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::{ALPHABET, Rules, SPECIAL_CHAR, any_regex};
use maskwright_tests::judge::{Verdict, recognize};
use maskwright_tests::vocabularies::{SPECIAL, byte_tokens, with_markers};
use maskwright_tests::walk::{Course, Walker};
use regex::Regex;

use crate::samples::Witness;
use crate::support::{Share, accepts, scaled, seed};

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

fn check_grammars(cases: u32, ignores_spaces: bool, write: fn(&Rules) -> Constraint) {
    let (compiler, rng) = (byte_compiler(), &mut Rng::with_seed(seed() ^ u64::from(cases)));
    let (live, complete) = (Share::default(), Share::default());
    for _ in 0..scaled(cases) {
        let rules = Rules::new(rng, ignores_spaces);
        let constraint = write(&rules);
        let _witness = Witness(format!("{constraint:?}"));
        let grammar = satisfiable(constraint.compile(&compiler, &SchemaOptions::default()));
        let is_live = |text: &[char]| {
            let expected = recognize(&rules, text);
            let found = grammar.as_ref().map_or(DEAD, |grammar| verdict(grammar, text));
            assert_eq!(found, expected, "{:?}", String::from_iter(text));
            live.record(expected.is_live);
            complete.record(expected.is_complete);
            expected.is_live
        };
        let mut text = Vec::new();
        while is_live(&text) && text.len() < MAX_WALKED_CHARS {
            let longer = ALPHABET.map(|c| [&text[..], &[c]].concat());
            let choices: Vec<_> = longer.into_iter().filter(|text| is_live(text)).collect();
            let Some(next) = rng.choice(choices) else { break };
            text = next;
            is_live(&mutated(&text, &ALPHABET, rng));
        }
    }
    live.assert_at_least(30, "texts are live");
    complete.assert_at_least(10, "texts are valid");
}

#[test]
fn gbnf_agrees_with_the_recognizer() {
    check_grammars(1000, false, |rules| Constraint::Gbnf(rules.gbnf()));
}

#[test]
fn lark_agrees_with_the_recognizer() {
    check_grammars(500, false, |rules| Constraint::Lark(rules.lark()));
}

#[test]
fn lark_that_ignores_spaces_agrees_with_the_recognizer() {
    check_grammars(600, true, |rules| Constraint::Lark(rules.lark()));
}

#[test]
fn regexes_agree_with_the_regex_crate() {
    let (compiler, rng) = (byte_compiler(), &mut Rng::with_seed(seed()));
    let (walker, matched) = (Walker::new(compiler.vocabulary()), Share::default());
    let disputed = Regex::new(DISPUTED).unwrap();
    for _ in 0..scaled(400) {
        let pattern = any_regex(rng);
        let _witness = Witness(pattern.clone());
        let judge = Regex::new(&format!(r"\A(?:{pattern})\z")).unwrap();
        let grammar = satisfiable(compiler.regex(&pattern));
        let mut texts: Vec<Vec<char>> = vec![Vec::new()];
        if let Some(grammar) = &grammar {
            let course = Course::new(grammar, "").with_hints(REGEX_ALPHABET);
            for _ in 0..4 {
                let output = walker.walk(&course, rng).unwrap().unwrap();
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
