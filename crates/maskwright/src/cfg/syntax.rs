//! A context-free grammar whose terminals are lexemes. It is what every front end produces.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::{CompileError, Location};
use crate::json::automaton::{Automaton, Node};
use crate::json::machine::{Arena, Machine, Scratch};
use crate::json::options::SchemaOptions;
use crate::json::spelling::Spelling;
use crate::lexeme::Lexicon;
use crate::regular::Language;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::util::fuel::Fuel;
use crate::util::id::id;
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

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
    FreeText(FreeText),
    Sequence(Vec<Expr>),
    /// With no members, this matches nothing.
    Choice(Vec<Expr>),
    Repeat(Box<Expr>, Counts),
    Rule(RuleId),
    /// One whole token.
    Token(TokenClass),
    Json(JsonValue),
}

/// Text that stays clear of some strings. The empty text is one.
#[derive(Clone, Debug)]
pub(crate) struct FreeText {
    pub(crate) language: Language,
    /// Not zero.
    pub(crate) max_tokens: Option<u32>,
    /// Only in text that has no bound on its length.
    pub(crate) specials: Option<Arc<Specials>>,
}

/// The special tokens that some free text may hold.
#[derive(Debug)]
pub(crate) struct Specials {
    /// Those whose names could be no part of an excluded string.
    pub(crate) harmless: Arc<TokenSet>,
    /// The others, with their names. Whether one may come depends on the text around it.
    pub(crate) overlapping: Vec<(TokenId, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TokenClass {
    pub(crate) ids: Vec<RangeInclusive<TokenId>>,
    /// Means every other token, apart from stop tokens, gaps and padding.
    pub(crate) negated: bool,
}

/// One value of a schema: JSON with no whitespace before or after it, or else as it is spelled.
#[derive(Clone, Debug)]
pub(crate) struct JsonValue {
    pub(crate) automaton: Arc<Automaton>,
}

impl JsonValue {
    pub(crate) fn root(&self) -> &Node {
        self.automaton.node(self.automaton.root)
    }

    /// At least the bytes that it may begin with.
    pub(crate) fn first_bytes(&self) -> ByteSet {
        let spelling = self.automaton.spelling.as_ref();
        spelling.map_or(self.root().first, |spelling| spelling.op(spelling.start()).ahead.bytes)
    }

    /// An object with no keys is no text at all in some spellings.
    pub(crate) fn may_be_empty(&self) -> bool {
        let (mut arena, mut scratch) = (Arena::default(), Scratch::default());
        arena.start_spelled(&self.automaton, false).is_some_and(|start| {
            let mut fuel = Fuel(usize::MAX);
            Machine::new(&self.automaton, &mut arena, &mut scratch, &mut fuel, 0)
                .can_end_spelled(&start)
        })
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
type CompileJson<'c> = dyn Fn(&str, &SchemaOptions, Option<&Arc<Spelling>>) -> Result<Arc<Automaton>, CompileError>
    + 'c;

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
        self.spelled(schema, options, None)
    }

    /// The same, but only those that `spelling` can write, and as it writes them.
    pub(crate) fn spelled(
        &self,
        schema: &str,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
    ) -> Result<JsonValue, CompileError> {
        Ok(JsonValue { automaton: (self.compile_json)(schema, options, spelling)? })
    }
}
