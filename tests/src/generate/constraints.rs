//! Constraints of every kind.

use fastrand::Rng;
use maskwright::ToolFamily;
use proptest::collection::vec;
use proptest::prelude::{BoxedStrategy, Strategy, prop_oneof};
use proptest::sample::select;
use serde_json::Value;

use super::case::{Case, Part, draw, seeded};
use super::grammars::{Rules, deterministic_grammars, large_grammars, small_grammars};
use super::pools::{NAMES, STRINGS, pick};
use super::regexes::any_regex;
use super::schemas::schemas;
use super::tags::{DELIMITERS, any_tag};
use super::tools::{TOOL_NAMES, any_parameters, any_request};
use crate::constraint::Constraint;
use crate::vocabularies::{ADDED, FAMILY_MARKERS, NAMED_STOP, SPECIAL};

/// A kind of [`Constraint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A JSON Schema.
    JsonSchema,
    /// A regex.
    Regex,
    /// One of some texts.
    Choice,
    /// A grammar in GBNF.
    Gbnf,
    /// A grammar in Lark.
    Lark,
    /// A structural tag.
    StructuralTag,
    /// A reply that may call tools.
    Tools,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 7] = {
        use Kind::*;
        [JsonSchema, Regex, Choice, Gbnf, Lark, StructuralTag, Tools]
    };

    /// Well-formed constraints, for a vocabulary that has
    /// [markers](crate::vocabularies::with_markers). Schemas, choices and grammars shrink.
    pub fn cases(self) -> BoxedStrategy<Case> {
        let grammars = || prop_oneof![3 => small_grammars(), 1 => large_grammars(), 1 => deterministic_grammars()];
        let rngs = || seeded(Rng::fork);
        match self {
            Self::JsonSchema => (schemas().prop_filter("an object", Value::is_object))
                .prop_map(|schema| Case {
                    constraint: Constraint::JsonSchema(schema.to_string()),
                    parts: vec![Part::Schema(schema)],
                })
                .boxed(),
            Self::Regex => seeded(any_regex)
                .prop_map(|regex| Case {
                    constraint: Constraint::Regex(regex.clone()),
                    parts: vec![Part::Regex(regex)],
                })
                .boxed(),
            Self::Choice => {
                let member = (select(STRINGS), select(DELIMITERS));
                vec(member.prop_map(|(start, end)| [start, end].concat()), 1..12)
                    .prop_map(|members| Case {
                        constraint: Constraint::Choice(members),
                        parts: Vec::new(),
                    })
                    .boxed()
            }
            Self::Gbnf => (grammars(), rngs())
                .prop_map(|(rules, mut rng)| Case {
                    constraint: Constraint::Gbnf(with_tokens(&rules.gbnf(), &mut rng)),
                    parts: vec![Part::Grammar(rules)],
                })
                .boxed(),
            Self::Lark => {
                (grammars(), rngs()).prop_map(|(rules, mut rng)| lark(rules, &mut rng)).boxed()
            }
            Self::StructuralTag => seeded(any_tag).boxed(),
            Self::Tools => seeded(|rng| {
                let family = pick(rng, &Vec::from_iter(ToolFamily::names()));
                any_request(rng, family).into()
            })
            .boxed(),
        }
    }

    /// One of the [`cases`](Self::cases), for a caller that does not shrink.
    pub fn generate(self, rng: &mut Rng) -> Constraint {
        thread_local!(static CASES: [BoxedStrategy<Case>; 7] = Kind::ALL.map(Kind::cases));
        CASES.with(|cases| draw(&cases[self as usize], rng)).constraint
    }
}

/// Writes the grammar in Lark, with some of its terminals swapped for what only Lark has.
fn lark(rules: Rules, rng: &mut Rng) -> Case {
    let rules = Rules { ignores_spaces: rng.bool(), ..rules };
    let grammar = with_tokens(&rules.lark(), rng);
    let counted = pick(rng, &["/[ab]/~2..40", "\"ab\"~3", "(\"a\" | \"b\" \"c\"){0,70}"]);
    // A Lark terminal cannot have a lazy repeat.
    let (schema, regex) = (any_parameters(rng), any_regex(rng).replace("*?", "*"));
    let (term, counted) = match rules.is_deterministic {
        // A regex could swallow the keywords, and a repeat could run on into what follows it.
        true => ("\"ba\"", format!("{counted} \"z\"")),
        false => ("TERM", counted.into()),
    };
    // Splitting keeps one swap from reaching into what another put in.
    let swap = |piece: &str| piece.replace("\"ba\"", term).replace("\"aa\"", &counted);
    let pieces = grammar.split("\"c\"").flat_map(|piece| piece.split("\"a b\"")).map(swap);
    let grammar = Vec::from_iter(pieces).join(&format!("%json {schema}"));
    let mut parts = vec![Part::Grammar(rules)];
    parts.extend(grammar.contains("%json").then_some(Part::Schema(schema)));
    parts.extend(grammar.contains("TERM").then(|| Part::Regex(regex.clone())));
    Case { constraint: Constraint::Lark(format!("{grammar}TERM: /(?:{regex})/\n")), parts }
}

/// Swaps some uses of the special token for other references.
fn with_tokens(grammar: &str, rng: &mut Rng) -> String {
    grammar.replacen(SPECIAL, pick(rng, &[SPECIAL, ADDED, NAMED_STOP, "<[*]>", "<[^3-90]>"]), 1)
}

/// Pieces of the texts that generated constraints allow, or nearly do.
pub fn fragments() -> impl Iterator<Item = &'static str> {
    let frames = [
        "null",
        "True",
        "12",
        "\n\n",
        "{\"name\": \"",
        "\", \"arguments\": ",
        "<function=",
        "<parameter=",
        ">\n",
        "\n</parameter>\n",
        "</function>",
        "</｜DSML｜parameter>\n",
        "\"}",
        "}",
    ];
    let pools = [STRINGS, NAMES, DELIMITERS, FAMILY_MARKERS].into_iter().flatten().copied();
    pools.chain(TOOL_NAMES).chain(frames)
}
