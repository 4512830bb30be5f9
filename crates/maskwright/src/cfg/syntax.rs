//! A context-free grammar whose terminals are lexemes. It is what every front end produces.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::{CompileError, Location};
use crate::json::automaton::{Automaton, NodeId};
use crate::json::options::SchemaOptions;
use crate::lexeme::Lexicon;
use crate::regular::Language;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::util::id::id;
use crate::vocabulary::{TokenId, Vocabulary};

id! {
    /// A nonterminal.
    RuleId
}

/// A set of texts. It means just that: no part of it is greedy, and ambiguity is allowed.
///
/// Front ends keep the nesting of expressions shallow, so that walking one may recurse.
#[derive(Clone, Debug)]
pub(crate) enum Expr {
    /// These very characters, never a special token.
    Text(String),
    /// Characters written as they are, with no JSON escapes.
    Language(Language),
    Sequence(Vec<Expr>),
    /// With no members, this matches nothing.
    Choice(Vec<Expr>),
    Repeat(Box<Expr>, Counts),
    Rule(RuleId),
    /// One whole token.
    Token(TokenClass),
    Json(JsonValue),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TokenClass {
    pub(crate) ids: Vec<RangeInclusive<TokenId>>,
    /// Means every other token, apart from stop tokens, gaps and padding.
    pub(crate) negated: bool,
}

/// One JSON value, with no whitespace before or after it.
#[derive(Clone, Debug)]
pub(crate) struct JsonValue {
    pub(crate) automaton: Arc<Automaton>,
    /// The automaton's root, or the node of some part of its values.
    pub(crate) node: NodeId,
    /// Whether the value itself may be a string. Some formats write those without quotes.
    pub(crate) strings: bool,
}

impl JsonValue {
    pub(crate) fn first_bytes(&self) -> ByteSet {
        self.automaton.node(self.node).first - ByteSet::of(if self.strings { b"" } else { b"\"" })
    }
}

/// The rules of a grammar, and all that a front end may draw on while writing them.
pub(crate) struct Syntax<'c> {
    /// Each with the place to blame for it.
    pub(super) rules: Vec<(Expr, Location)>,
    pub(crate) vocabulary: &'c Vocabulary,
    pub(crate) lexicon: &'c Lexicon,
    compile_json: &'c CompileJson<'c>,
}

/// Compiles the text of a schema, or finds it in the cache.
type CompileJson<'c> = dyn Fn(&str, &SchemaOptions) -> Result<Arc<Automaton>, CompileError> + 'c;

impl<'c> Syntax<'c> {
    pub(crate) fn new(
        vocabulary: &'c Vocabulary,
        lexicon: &'c Lexicon,
        compile_json: &'c CompileJson<'c>,
    ) -> Self {
        Self { rules: Vec::new(), vocabulary, lexicon, compile_json }
    }

    /// A new rule, which matches nothing until it is defined.
    pub(crate) fn declare(&mut self, at: Location) -> RuleId {
        self.rules.push((Expr::Choice(Vec::new()), at));
        RuleId::new(self.rules.len() - 1)
    }

    pub(crate) fn define(&mut self, rule: RuleId, body: Expr) {
        self.rules[rule.index()].0 = body;
    }

    /// The values of a schema, which is its own `$ref` root. Errors are located within it.
    pub(crate) fn json(
        &self,
        schema: &str,
        options: &SchemaOptions,
    ) -> Result<JsonValue, CompileError> {
        let automaton = (self.compile_json)(schema, options)?;
        Ok(JsonValue { node: automaton.root, automaton, strings: true })
    }
}
