//! A context-free grammar whose terminals are lexemes: the form that every front end produces.
//!
//! Invariants:
//! - A grammar means its context-free language. No terminal is greedy, and ambiguity is allowed.
//! - Front ends bound how deep an [`Expr`] nests, so later passes may recurse over one. Chains of
//!   rules have no such bound.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::{CompileError, Location};
use crate::explanation::ExplainedRule;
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

/// The right-hand side of a rule, or a part of one.
#[derive(Clone, Debug)]
pub(crate) enum Expr {
    /// Literal text. It never matches a special token, even one with the same name.
    Text(String),
    /// A regular language, as plain UTF-8 with no JSON escapes.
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

/// Any text, the empty one included, that contains none of some excluded strings.
#[derive(Clone, Debug)]
pub(crate) struct FreeText {
    pub(crate) language: Language,
    /// The most tokens that it may take. Never zero.
    pub(crate) max_tokens: Option<u32>,
    /// The special tokens that it may hold. Set only if its length is unbounded.
    pub(crate) specials: Option<Arc<Specials>>,
}

/// The special tokens that some free text may hold.
#[derive(Debug)]
pub(crate) struct Specials {
    /// Those whose names cannot overlap an excluded string. They are allowed between any two
    /// characters.
    pub(crate) harmless: Arc<TokenSet>,
    /// The others, with their names. Each is allowed only where its name would be allowed as text.
    pub(crate) overlapping: Vec<(TokenId, String)>,
}

/// A set of token ids, as `<[1-5,9]>` or `<[^7]>` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TokenClass {
    pub(crate) ids: Vec<RangeInclusive<TokenId>>,
    /// If set, the class is every other token, apart from stop tokens and unused ids.
    pub(crate) negated: bool,
}

/// One value of a schema. It is written as JSON with no whitespace around it, unless the automaton
/// has a [`Spelling`], such as XML parameters.
#[derive(Clone, Debug)]
pub(crate) struct JsonValue {
    pub(crate) automaton: Arc<Automaton>,
}

impl JsonValue {
    pub(crate) fn root(&self) -> &Node {
        self.automaton.node(self.automaton.root)
    }

    /// A superset of the bytes that the value can begin with.
    pub(crate) fn first_bytes(&self) -> ByteSet {
        let spelling = self.automaton.spelling.as_ref();
        spelling.map_or(self.root().first, |spelling| spelling.op(spelling.start()).ahead.bytes)
    }

    /// Whether the empty text is a value. For example, `{}` as XML parameters is no text at all.
    pub(crate) fn may_be_empty(&self) -> bool {
        let (mut arena, mut scratch) = (Arena::default(), Scratch::default());
        arena.start_spelled(&self.automaton, false).is_some_and(|start| {
            let mut fuel = Fuel(usize::MAX);
            Machine::new(&self.automaton, &mut arena, &mut scratch, &mut fuel, 0)
                .can_end_spelled(&start)
        })
    }
}

/// The rules written so far, and the services that a front end needs to write more.
pub(crate) struct Syntax<'c> {
    /// By [`RuleId`]: the rule's body, and the location to report its errors at.
    pub(super) rules: Vec<(Expr, Location)>,
    pub(crate) vocabulary: &'c Vocabulary,
    pub(crate) lexicon: &'c Lexicon,
    compile_json: &'c CompileJson<'c>,
    /// Only for an explanation.
    pub(crate) record: Option<RefCell<Record>>,
}

/// What a front end knows and the rules do not keep.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) schemas: Vec<RecordedSchema>,
    pub(crate) definitions: Vec<RecordedDefinition>,
}

/// One call of [`Syntax::spelled`].
pub(crate) struct RecordedSchema {
    pub(crate) text: String,
    pub(crate) options: Arc<SchemaOptions>,
    pub(crate) spelling: Option<Arc<Spelling>>,
    pub(crate) automaton: Arc<Automaton>,
    pub(crate) location: Location,
}

/// A rule or terminal of a grammar as it was written.
pub(crate) struct RecordedDefinition {
    pub(crate) shown: ExplainedRule,
    pub(crate) location: Location,
    /// The rule that it became, unless it was copied or folded into others.
    pub(crate) rule: Option<RuleId>,
    /// Whether the start leads to it.
    pub(crate) is_used: bool,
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
        Self { rules: Vec::new(), vocabulary, lexicon, compile_json, record: None }
    }

    /// A new rule, which matches nothing until it is defined.
    pub(crate) fn declare(&mut self, at: Location) -> RuleId {
        self.rules.push((Expr::Choice(Vec::new()), at));
        RuleId::new(self.rules.len() - 1)
    }

    pub(crate) fn define(&mut self, rule: RuleId, body: Expr) {
        self.rules[rule.index()].0 = body;
    }

    /// Compiles a schema into a terminal. Its `$ref`s and error locations are relative to `schema`.
    /// `at` says where the schema is in the constraint, and is called only for an explanation.
    pub(crate) fn json(
        &self,
        schema: &str,
        options: &SchemaOptions,
        at: impl FnOnce() -> Location,
    ) -> Result<JsonValue, CompileError> {
        self.spelled(schema, options, None, at)
    }

    /// As [`Self::json`], but written in `spelling`. Values that it cannot write are left out.
    pub(crate) fn spelled(
        &self,
        schema: &str,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
        at: impl FnOnce() -> Location,
    ) -> Result<JsonValue, CompileError> {
        let automaton = (self.compile_json)(schema, options, spelling)?;
        if let Some(mut record) = self.record.as_ref().map(RefCell::borrow_mut) {
            // The options hold the resources, which can be large, and seldom differ between calls.
            let last = record.schemas.last().map(|it| &it.options).filter(|it| ***it == *options);
            let options = last.cloned().unwrap_or_else(|| Arc::new(options.clone()));
            let (text, spelling, automaton) = (schema.into(), spelling.cloned(), automaton.clone());
            record.schemas.push(RecordedSchema {
                text,
                options,
                spelling,
                automaton,
                location: at(),
            });
        }
        Ok(JsonValue { automaton })
    }
}
