//! Every kind of constraint as one value.

use crate::tools::ToolRequest;

pub(crate) const ANY_VALUE: &str = "{}";
pub(crate) const ANY_OBJECT: &str = r#"{"type": "object"}"#;

/// What a model's output must look like, for [`Compiler::compile`](crate::Compiler::compile).
///
/// Each variant holds the argument of the [`Compiler`](crate::Compiler) method of the same name.
/// Nothing is checked until it is compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constraint {
    /// The text of a JSON Schema.
    JsonSchema(String),
    /// Any JSON value.
    JsonValue,
    /// Any JSON object.
    JsonObject,
    /// A regex that the whole text must match.
    Regex(String),
    /// Exactly one of these texts.
    Choice(Vec<String>),
    /// A grammar in llama.cpp's GBNF or XGrammar's EBNF.
    Gbnf(String),
    /// A grammar in Lark.
    Lark(String),
    /// The text of a structural tag in XGrammar's JSON format.
    StructuralTag(String),
    /// A reply that may call tools.
    Tools(ToolRequest),
}

impl Constraint {
    /// A grammar from a request that does not say which dialect it is in.
    ///
    /// It is [`Gbnf`](Self::Gbnf) if its first statement, after any comments, is `name ::= …`, and
    /// [`Lark`](Self::Lark) otherwise. No valid grammar is given the wrong dialect.
    ///
    /// ```
    /// use maskwright::Constraint;
    ///
    /// assert!(matches!(Constraint::grammar(r#"root ::= "a""#), Constraint::Gbnf(_)));
    /// assert!(matches!(Constraint::grammar(r#"start: "::=""#), Constraint::Lark(_)));
    /// ```
    pub fn grammar(text: impl Into<String>) -> Self {
        let text = text.into();
        if is_gbnf(&text) { Self::Gbnf(text) } else { Self::Lark(text) }
    }

    /// The JSON Schema that the output follows, if the output is one JSON value.
    pub fn schema(&self) -> Option<&str> {
        match self {
            Self::JsonSchema(schema) => Some(schema),
            Self::JsonValue => Some(ANY_VALUE),
            Self::JsonObject => Some(ANY_OBJECT),
            _ => None,
        }
    }
}

fn is_gbnf(grammar: &str) -> bool {
    let is_statement = |line: &&str| !(line.is_empty() || line.starts_with(['#', '/']));
    let lines = grammar.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let first = lines.map(str::trim_start).find(is_statement).unwrap_or_default();
    // In Lark, `::=` can stand only inside a string, a regex or a comment, or after a rule's colon.
    first.find([':', '"', '/', '#']).is_some_and(|at| first[at..].starts_with("::="))
}
