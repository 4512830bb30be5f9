//! What one compile reads, and which front end reads it.

use crate::cfg::syntax::{Expr, Syntax};
use crate::cfg::{notation, tags};
use crate::constraint::{ANY_OBJECT, ANY_VALUE, Constraint};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::grammar::GrammarSource;
use crate::json::options::SchemaOptions;
use crate::tools::{self, ToolRequest};

const WORK_PER_CHOICE: usize = 8;

/// A [`Constraint`] and the options that bear on it. It borrows them, so that a cache hit copies
/// nothing.
pub(crate) enum Input<'a> {
    Schema(&'a str, &'a SchemaOptions),
    Grammar(GrammarInput<'a>),
}

/// The kinds of constraint that become context-free grammars. Its hash is their key in the cache.
#[derive(Hash)]
pub(crate) enum GrammarInput<'a> {
    Regex(&'a str),
    Choice(Vec<&'a str>),
    Gbnf(&'a str),
    Lark(&'a str, &'a SchemaOptions),
    StructuralTag(&'a str, &'a SchemaOptions),
    Tools(&'a ToolRequest, &'a SchemaOptions),
}

impl<'a> Input<'a> {
    pub(crate) fn new(constraint: &'a Constraint, options: &'a SchemaOptions) -> Self {
        Self::Grammar(match constraint {
            Constraint::JsonSchema(schema) => return Self::Schema(schema, options),
            Constraint::JsonValue => return Self::Schema(ANY_VALUE, options),
            Constraint::JsonObject => return Self::Schema(ANY_OBJECT, options),
            Constraint::Regex(pattern) => GrammarInput::Regex(pattern),
            Constraint::Choice(texts) => {
                GrammarInput::Choice(texts.iter().map(|it| &**it).collect())
            }
            Constraint::Gbnf(grammar) => GrammarInput::Gbnf(grammar),
            Constraint::Lark(grammar) => GrammarInput::Lark(grammar, options),
            Constraint::StructuralTag(tag) => GrammarInput::StructuralTag(tag, options),
            Constraint::Tools(request) => GrammarInput::Tools(request, options),
        })
    }
}

impl GrammarInput<'_> {
    /// The copy that the grammar keeps, if it needs one.
    pub(crate) fn to_source(&self) -> Option<GrammarSource> {
        let (constraint, options) = match *self {
            Self::Choice(_) => return None,
            Self::Regex(pattern) => (Constraint::Regex(pattern.into()), None),
            Self::Gbnf(grammar) => (Constraint::Gbnf(grammar.into()), None),
            Self::Lark(grammar, options) => (Constraint::Lark(grammar.into()), Some(options)),
            Self::StructuralTag(tag, options) => {
                (Constraint::StructuralTag(tag.into()), Some(options))
            }
            Self::Tools(request, options) => (Constraint::Tools(request.clone()), Some(options)),
        };
        Some(GrammarSource { constraint, options: options.cloned().unwrap_or_default() })
    }

    /// Adds the constraint's rules to `syntax`, and returns the start symbol.
    pub(crate) fn write(&self, syntax: &mut Syntax<'_>) -> Result<Expr, CompileError> {
        match *self {
            Self::Regex(pattern) => notation::regex(syntax, pattern),
            Self::Choice(ref texts) => choice(syntax, texts),
            Self::Gbnf(grammar) => notation::gbnf(syntax, grammar),
            Self::Lark(grammar, options) => notation::lark(syntax, grammar, options),
            Self::StructuralTag(tag, options) => tags::structural_tag(syntax, tag, options),
            Self::Tools(request, options) => tools::constraint(syntax, request, options),
        }
    }
}

fn choice(syntax: &Syntax<'_>, texts: &[&str]) -> Result<Expr, CompileError> {
    syntax.lexicon.meter.spend(WORK_PER_CHOICE * texts.len()).map_err(CompileError::at_root)?;
    // Leaving a member out would make the model give another in its place: a wrong answer.
    if let Some(index) = texts.iter().position(|text| !syntax.lexicon.can_write(text)) {
        let at = Location::Pointer { resource: None, pointer: format!("/{index}") };
        let kind = CompileErrorKind::Unwritable { text: texts[index].into() };
        return Err(CompileError::new(at, kind));
    }
    Ok(Expr::Choice(texts.iter().map(|&text| Expr::Text(text.to_owned())).collect()))
}
