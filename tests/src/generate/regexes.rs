//! Regexes in the syntax of the `regex` crate.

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
