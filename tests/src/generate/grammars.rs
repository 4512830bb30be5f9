//! Proptest strategies for context-free grammars, with recursion on either side, empty rules and
//! ambiguity.

use std::iter::repeat_n;
use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::vocabularies::SPECIAL;

/// Stands for the token named [`SPECIAL`], in a grammar and in its texts.
pub const SPECIAL_CHAR: char = '§';
/// The characters that generated grammars tell apart.
pub const ALPHABET: [char; 10] = ['a', 'b', 'c', ' ', 'é', 'w', 'x', 'y', 'z', SPECIAL_CHAR];

const LITERALS: &[&str] = &["a", "a", "b", "b", "c", " ", "é", "ab", "aa", "ba", "a b", "cé"];
const CLASSES: &[&str] = &["ab", "abc", "bé", "a "];
/// Some begin with others, so that a parser often has to keep several branches open.
const KEYWORDS: &[&str] =
    &["w", "x", "y", "z", "wx", "wy", "wz", "xw", "xy", "xz", "yw", "yx", "yz", "zw", "zx", "zy"];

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
    /// Whether it was built so that the next character always tells which branch is taken.
    pub is_deterministic: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Gbnf,
    Lark,
}

impl Rules {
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

/// Up to four rules that refer to each other freely. Many are highly ambiguous, and some are empty.
pub fn small_grammars() -> BoxedStrategy<Rules> {
    grammars(1..=4, sequences(2))
}

/// Up to five dozen rules. Most branches begin with a keyword, as in a real language. Otherwise so
/// many rules over so few characters would allow every text, and a test would learn nothing.
pub fn large_grammars() -> BoxedStrategy<Rules> {
    let keyword = option::weighted(0.9, select(KEYWORDS).prop_map(Expr::Text));
    let branches = (keyword, sequences(2))
        .prop_map(|(keyword, rest)| Expr::Sequence(keyword.into_iter().chain([rest]).collect()));
    grammars(1..=60, branches.boxed())
}

/// Up to five dozen rules, in which each branch has a keyword of its own and each repeat has a
/// terminator. No text has two readings, so a parser has no excuse for slow steps.
pub fn deterministic_grammars() -> BoxedStrategy<Rules> {
    let mark = |rules: Rules| {
        let bodies = rules.bodies.into_iter().map(Expr::marked).collect();
        Rules { bodies, is_deterministic: true, ..rules }
    };
    grammars(1..=60, sequences(2)).prop_map(mark).boxed()
}

/// Each rule after the first is called from a branch of an earlier one, so all are reachable.
///
/// References are drawn as any number and then wrapped around the number of rules. A grammar thus
/// stays well formed when shrinking removes a rule.
fn grammars(rules: RangeInclusive<usize>, branches: BoxedStrategy<Expr>) -> BoxedStrategy<Rules> {
    let call = (any::<u8>(), branches.clone(), option::of(items(0)));
    vec((vec(branches, 1..=3), call), rules)
        .prop_map(|drafts| {
            let (count, mut choices) = (drafts.len(), Vec::<Vec<Expr>>::new());
            for (rule, (own, (caller, before, after))) in drafts.into_iter().enumerate() {
                if let Some(caller) = usize::from(caller).checked_rem(rule) {
                    let call = [before, Expr::Rule(rule)].into_iter().chain(after);
                    choices[caller].push(Expr::Sequence(call.collect()));
                }
                choices.push(own);
            }
            let mut bodies = Vec::from_iter(choices.into_iter().map(Expr::Choice));
            bodies.iter_mut().for_each(|body| body.wrap_references(count));
            Rules { bodies, ignores_spaces: false, is_deterministic: false }
        })
        .boxed()
}

fn sequences(depth: usize) -> BoxedStrategy<Expr> {
    let items = items(depth);
    prop_oneof![1 => Just(Vec::new()), 7 => vec(items, 1..=3)].prop_map(Expr::Sequence).boxed()
}

fn items(depth: usize) -> BoxedStrategy<Expr> {
    let plain = prop_oneof![
        6 => select(LITERALS).prop_map(Expr::Text),
        2 => select(CLASSES).prop_map(Expr::Class),
        1 => Just(Expr::Special),
        6 => any::<u8>().prop_map(|rule| Expr::Rule(rule.into())),
    ];
    let Some(depth) = depth.checked_sub(1) else { return plain.boxed() };
    let repeats = (items(depth), select(&[0, 0, 1, 2, 3][..]), option::of(0..4u8)).prop_map(
        |(body, min, more)| Expr::Repeat(body.into(), min, more.map(|more| (min + more).max(1))),
    );
    prop_oneof![15 => plain, 2 => vec(sequences(depth), 2).prop_map(Expr::Choice), 3 => repeats]
        .boxed()
}

impl Expr {
    /// Puts `w`, `y`, `z`, `xw`, `xy` and so on before the branches of each choice. A repeat gets a
    /// `w` before each turn and a `z` after the last.
    fn marked(self) -> Self {
        match self {
            Self::Sequence(items) => Self::Sequence(items.into_iter().map(Self::marked).collect()),
            Self::Choice(branches) => {
                let mark = |(index, branch): (usize, Self)| {
                    let keyword = repeat_n("x", index / 3).chain([["w", "y", "z"][index % 3]]);
                    Self::Sequence(keyword.map(Self::Text).chain([branch.marked()]).collect())
                };
                Self::Choice(branches.into_iter().enumerate().map(mark).collect())
            }
            Self::Repeat(body, min, max) => {
                let turn = Self::Sequence(vec![Self::Text("w"), body.marked()]);
                Self::Sequence(vec![Self::Repeat(turn.into(), min, max), Self::Text("z")])
            }
            plain => plain,
        }
    }

    fn wrap_references(&mut self, rules: usize) {
        match self {
            Self::Text(_) | Self::Class(_) | Self::Special => {}
            Self::Rule(rule) => *rule %= rules,
            Self::Sequence(parts) | Self::Choice(parts) => {
                parts.iter_mut().for_each(|part| part.wrap_references(rules));
            }
            Self::Repeat(body, ..) => body.wrap_references(rules),
        }
    }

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
