//! A generated constraint with what it was made of, and adapters between proptest and `fastrand`.

use std::fmt;

use fastrand::Rng;
use maskwright::{CustomInput, ToolRequest};
use proptest::prelude::{ProptestConfig, Strategy, any};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;

use super::grammars::Rules;
use crate::constraint::Constraint;

/// A well-formed constraint. It must compile unless one of its `parts` gives a reason not to, which
/// [`check_refusal`](crate::judge::check_refusal) decides without the engine.
#[derive(Clone)]
pub struct Case {
    /// What is compiled.
    pub constraint: Constraint,
    /// The random pieces in it that may be unsatisfiable or unsupported.
    pub parts: Vec<Part>,
}

/// A random piece of a constraint.
#[derive(Clone, Debug)]
pub enum Part {
    /// A schema for a value in plain JSON.
    Schema(Value),
    /// A schema for a tool's arguments, or for a value in a structural tag.
    Arguments {
        /// The schema.
        schema: Value,
        /// Whether only an object will do.
        needs_object: bool,
        /// A text that no key or string may hold.
        excluded: Option<&'static str>,
    },
    /// A regex from [`any_regex`](super::any_regex).
    Regex(String),
    /// A context-free grammar.
    Grammar(Rules),
}

impl Case {
    /// Whether a text may have a number of readings that grows with its length.
    pub fn may_be_ambiguous(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Grammar(rules) if !rules.is_deterministic))
    }

    /// Whether an ending may need keys or items that differ from those already written. A negation
    /// can ask for them too: `{"not": {"maxProperties": 2}}`.
    pub fn may_need_distinct_members(&self) -> bool {
        let keywords = ["uniqueItems", "minProperties", "not", "if", "oneOf"];
        self.parts.iter().any(|part| part.has_any_keyword(&keywords))
    }
}

impl Part {
    /// Whether it is a schema that has one of `keywords`, at any depth.
    pub fn has_any_keyword(&self, keywords: &[&str]) -> bool {
        self.count_keywords(keywords) > 0
    }

    /// How often it has one of `keywords`, at any depth, if it is a schema.
    pub fn count_keywords(&self, keywords: &[&str]) -> usize {
        let (Self::Schema(schema) | Self::Arguments { schema, .. }) = self else { return 0 };
        let source = schema.to_string();
        keywords.iter().map(|keyword| source.matches(&format!("\"{keyword}\":")).count()).sum()
    }
}

impl From<ToolRequest> for Case {
    fn from(request: ToolRequest) -> Self {
        let parse = |schema: &str| serde_json::from_str(schema).expect("a schema is JSON");
        let parts = request.tools.iter().map(|tool| match tool.custom_input() {
            Some(CustomInput::Regex(regex)) => Part::Regex(regex.clone()),
            _ => Part::Arguments {
                schema: parse(tool.parameters()),
                needs_object: true,
                excluded: None,
            },
        });
        let response = request.response_schema.iter().map(|schema| Part::Schema(parse(schema)));
        Self { parts: parts.chain(response).collect(), constraint: Constraint::Tools(request) }
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.constraint.fmt(f)
    }
}

/// Makes a strategy of a generator that takes an [`Rng`]. Its values do not shrink.
pub fn seeded<T: fmt::Debug>(generate: impl Fn(&mut Rng) -> T) -> impl Strategy<Value = T> {
    any::<u64>().no_shrink().prop_map(move |seed| generate(&mut Rng::with_seed(seed)))
}

/// The reverse of [`seeded`]: one value of a strategy.
pub(super) fn draw<S: Strategy>(strategy: &S, rng: &mut Rng) -> S::Value {
    let rng_seed = RngSeed::Fixed(rng.u64(..));
    let runner = &mut TestRunner::new(ProptestConfig { rng_seed, ..ProptestConfig::default() });
    strategy.new_tree(runner).expect("the strategy rejects few values").current()
}
