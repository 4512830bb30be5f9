//! Constraints of every kind.

use fastrand::Rng;
use maskwright::ToolFamily;

use super::grammars::Rules;
use super::pools::{NAMES, STRINGS, pick};
use super::regexes::any_regex;
use super::schemas::any_schema;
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

    /// A well-formed constraint, for a vocabulary that has
    /// [markers](crate::vocabularies::with_markers).
    pub fn generate(self, rng: &mut Rng) -> Constraint {
        match self {
            Self::JsonSchema => Constraint::JsonSchema(any_schema(rng).to_string()),
            Self::Regex => Constraint::Regex(any_regex(rng)),
            Self::Choice => {
                let count = rng.usize(1..12);
                let member = |_| pick(rng, STRINGS).to_owned() + pick(rng, DELIMITERS);
                Constraint::Choice((0..count).map(member).collect())
            }
            Self::Gbnf => Constraint::Gbnf(with_tokens(&Rules::new(rng, false).gbnf(), rng)),
            Self::Lark => Constraint::Lark(lark(rng)),
            Self::StructuralTag => Constraint::StructuralTag(any_tag(rng)),
            Self::Tools => {
                let family = pick(rng, &Vec::from_iter(ToolFamily::names()));
                Constraint::Tools(any_request(rng, family))
            }
        }
    }
}

/// A plain grammar, with some of its terminals swapped for what only Lark has.
fn lark(rng: &mut Rng) -> String {
    let ignores_spaces = rng.bool();
    let grammar = with_tokens(&Rules::new(rng, ignores_spaces).lark(), rng);
    let counted = pick(rng, &["/[ab]/~2..40", "\"ab\"~3", "(\"a\" | \"b\" \"c\"){0,70}"]);
    let (value, regex) = (format!("%json {}", any_parameters(rng)), any_regex(rng));
    // Splitting keeps one swap from reaching into what another put in.
    let swap = |piece: &str| piece.replace("\"ba\"", "TERM").replace("\"aa\"", counted);
    let pieces = grammar.split("\"c\"").flat_map(|piece| piece.split("\"a b\"")).map(swap);
    Vec::from_iter(pieces).join(&value) + &format!("TERM: /(?:{regex})/\n")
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
