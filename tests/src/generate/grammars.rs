//! Small context-free grammars, with recursion on either side, empty rules and ambiguity.

use fastrand::Rng;

use crate::vocabularies::SPECIAL;

/// Stands for the token named [`SPECIAL`], in a grammar and in its texts.
pub const SPECIAL_CHAR: char = '§';
/// The characters that generated grammars tell apart.
pub const ALPHABET: [char; 6] = ['a', 'b', 'c', ' ', 'é', SPECIAL_CHAR];

const LITERALS: &[&str] = &["a", "a", "b", "b", "c", " ", "é", "ab", "aa", "ba", "a b", "cé"];
const CLASSES: &[&str] = &["ab", "abc", "bé", "a "];

/// The right-hand side of a rule.
#[derive(Clone, Debug)]
pub enum Expr {
    /// These characters.
    Text(&'static str),
    /// One of these characters.
    Class(&'static str),
    /// The token named [`SPECIAL`].
    Special,
    /// A rule, by its index.
    Rule(usize),
    /// Each in turn. It may be empty.
    Sequence(Vec<Expr>),
    /// Any one.
    Choice(Vec<Expr>),
    /// At least so many, and perhaps at most so many.
    Repeat(Box<Expr>, u8, Option<u8>),
}

/// A grammar that starts at its first rule.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The rules' bodies.
    pub bodies: Vec<Expr>,
    /// Whether spaces may follow each terminal and token, which only Lark can say.
    pub ignores_spaces: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Gbnf,
    Lark,
}

impl Rules {
    /// Draws up to four rules, which need not be reachable or able to finish.
    pub fn new(rng: &mut Rng, ignores_spaces: bool) -> Self {
        let count = rng.usize(1..=4);
        let body = |_| Expr::Choice((0..rng.u8(1..=3)).map(|_| sequence(rng, count, 2)).collect());
        Self { bodies: (0..count).map(body).collect(), ignores_spaces }
    }

    /// The grammar in GBNF.
    pub fn gbnf(&self) -> String {
        assert!(!self.ignores_spaces, "GBNF cannot ignore text");
        self.write(Notation::Gbnf, "root", " ::= ")
    }

    /// The grammar in Lark.
    pub fn lark(&self) -> String {
        let ignore = if self.ignores_spaces { "%ignore \" \"\n" } else { "" };
        self.write(Notation::Lark, "start", ": ") + ignore
    }

    fn write(&self, notation: Notation, start: &str, is: &str) -> String {
        let rule = |(index, body): (_, &Expr)| format!("r{index}{is}{}\n", body.write(notation));
        format!("{start}{is}r0\n") + &String::from_iter(self.bodies.iter().enumerate().map(rule))
    }
}

fn sequence(rng: &mut Rng, rules: usize, depth: usize) -> Expr {
    let length = [0, 1, 1, 2, 2, 2, 3, 3][rng.usize(..8)];
    Expr::Sequence((0..length).map(|_| item(rng, rules, depth)).collect())
}

fn item(rng: &mut Rng, rules: usize, depth: usize) -> Expr {
    match rng.u8(..if depth == 0 { 15 } else { 20 }) {
        0..6 => Expr::Text(LITERALS[rng.usize(..LITERALS.len())]),
        6..8 => Expr::Class(CLASSES[rng.usize(..CLASSES.len())]),
        8 => Expr::Special,
        9..15 => Expr::Rule(rng.usize(..rules)),
        15..17 => Expr::Choice((0..2).map(|_| sequence(rng, rules, depth - 1)).collect()),
        _ => {
            let min = [0, 0, 1, 2, 3][rng.usize(..5)];
            let max = rng.bool().then(|| min + rng.u8(..4));
            Expr::Repeat(Box::new(item(rng, rules, depth - 1)), min, max.map(|max| max.max(1)))
        }
    }
}

impl Expr {
    fn write(&self, notation: Notation) -> String {
        let join = |parts: &[Self], separator| {
            Vec::from_iter(parts.iter().map(|part| part.write(notation))).join(separator)
        };
        match self {
            Self::Text(text) => format!("\"{text}\""),
            Self::Class(members) if notation == Notation::Gbnf => format!("[{members}]"),
            Self::Class(members) => format!("/[{members}]/"),
            Self::Special => SPECIAL.into(),
            Self::Rule(index) => format!("r{index}"),
            Self::Sequence(items) => join(items, " "),
            Self::Choice(branches) => format!("({})", join(branches, " | ")),
            Self::Repeat(body, min, max) => {
                let counts = match (min, max) {
                    (0, None) => "*".into(),
                    (1, None) => "+".into(),
                    (0, Some(1)) => "?".into(),
                    (min, None) => format!("{{{min},}}"),
                    (min, Some(max)) => format!("{{{min},{max}}}"),
                };
                format!("({}){counts}", body.write(notation))
            }
        }
    }
}
