//! Regexes in the syntax of the `regex` crate, and in a mixture of every engine's.

use fastrand::Rng;

use super::pools::pick;

const ATOMS: &[&str] = &[
    "a",
    "a",
    "b",
    "b",
    "c",
    " ",
    "é",
    "ab",
    "1",
    "🦊",
    r"\n",
    "\"",
    ".",
    "(?s:.)",
    "[ab]",
    "[^a]",
    "[a-c&&[^b]]",
    "[0-9]",
    r"\d",
    r"\w",
    r"\W",
    r"\s",
    r"\D",
    r"[^\W\d]",
    r"[\s\S]",
    r"[\w--a]",
    "(?i:[^k])",
    r"\p{Lu}",
    "(?i:a)",
    "(?i:É)",
    "(?i:k)",
    r"(?-u:\w)",
    "[[:punct:]]",
];
const ASSERTIONS: &[&str] =
    &["^", "$", "(?m:^)", "(?m:$)", r"\b", r"\B", r"(?-u:\b)", r"\b{start}", r"\b{end}"];
const REPEATS: &[&str] = &["*", "+", "?", "*?", "{2}", "{0,3}", "{2,}", "{1,2}", "{3,7}"];

/// A regex of a few classes, repeats and assertions.
pub fn any_regex(rng: &mut Rng) -> String {
    regex(rng, 3)
}

/// Whether one of [`any_regex`]'s has an anchor or a word boundary. Without one it has a match.
pub(crate) fn has_assertion(regex: &str) -> bool {
    let without_negations = regex.replace("[^", "[");
    ASSERTIONS.iter().any(|assertion| without_negations.contains(assertion))
}

fn regex(rng: &mut Rng, depth: usize) -> String {
    let parts = |rng: &mut Rng| Vec::from_iter((0..rng.u8(2..4)).map(|_| regex(rng, depth - 1)));
    match if depth == 0 { rng.u8(..17) } else { rng.u8(12..32) } {
        0..16 => pick(rng, ATOMS).into(),
        16 => pick(rng, ASSERTIONS).into(),
        17..23 => parts(rng).concat(),
        23..26 => format!("({})", parts(rng).join("|")),
        26 => format!("(?:{}|)", regex(rng, depth - 1)),
        _ => format!("(?:{}){}", regex(rng, depth - 1), pick(rng, REPEATS)),
    }
}

const MIXED_ATOMS: &[&str] = &[
    "a", "a", "b", "1", "é", " ", r"\n", "{", r"\<", "[a[]", "[]a]", "(?i:A)", "(?s:.)", ".", ".",
    r"\d", r"\D", r"\w", r"\W", r"\s", r"\S", r"[^\d]", r"[^\sa]", r"[^\W\d]", r"[\w\W]",
];
const MIXED_ASSERTIONS: &[&str] = &[r"\A", r"\Z", r"\z", "(?m:^)", "(?m:$)", r"\b", r"\B"];
const MIXED_OPENERS: &[&str] = &["(", "(?P<n>", "(?'n'", "(?=", "(?!", "(?!", "(?<=", "(?<!"];
const MIXED_REPEATS: &[&str] = &["*", "+?", "?", "{,2}", "{2}"];

/// A regex with look-around and the spellings of Python, JavaScript and Rust, in pieces that a
/// judge can translate one by one.
pub fn mixed_regex(rng: &mut Rng) -> Vec<&'static str> {
    mixed(rng, 3)
}

fn mixed(rng: &mut Rng, depth: usize) -> Vec<&'static str> {
    let part = |rng: &mut Rng| mixed(rng, depth - 1);
    match if depth == 0 { rng.u8(..9) } else { rng.u8(6..22) } {
        0..8 => vec![pick(rng, MIXED_ATOMS)],
        8 => vec![pick(rng, MIXED_ASSERTIONS)],
        9..13 => [part(rng), part(rng)].concat(),
        13..15 => [vec!["(?:"], part(rng), vec!["|"], part(rng), vec![")"]].concat(),
        15..19 => [vec![pick(rng, MIXED_OPENERS)], part(rng), vec![")"], part(rng)].concat(),
        _ => [vec!["(?:"], part(rng), vec![")", pick(rng, MIXED_REPEATS)]].concat(),
    }
}
