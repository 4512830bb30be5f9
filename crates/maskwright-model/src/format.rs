//! What a reply must look like, for the compiler and for the model.

use maskwright::{CompileError, Compiler, Grammar, SchemaOptions};

/// A constraint on the whole text of a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// The text of a JSON Schema.
    Schema(String),
    /// Any JSON value.
    AnyValue,
    /// Any JSON object.
    AnyObject,
    /// A regex that the whole reply matches.
    Regex(String),
    /// One of these texts.
    Choice(Vec<String>),
    /// A grammar in GBNF.
    Gbnf(String),
    /// A grammar in Lark.
    Lark(String),
    /// The text of a structural tag.
    StructuralTag(String),
}

impl Format {
    /// Compiles it with the method of [`Compiler`] for its kind.
    pub fn compile(
        &self,
        compiler: &Compiler,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        match self {
            Self::Schema(json) => compiler.json_schema(json, options),
            Self::AnyValue => compiler.json_value(options),
            Self::AnyObject => compiler.json_object(options),
            Self::Regex(pattern) => compiler.regex(pattern),
            Self::Choice(texts) => compiler.choice(texts),
            Self::Gbnf(grammar) => compiler.gbnf(grammar),
            Self::Lark(grammar) => compiler.lark(grammar, options),
            Self::StructuralTag(json) => compiler.structural_tag(json, options),
        }
    }

    /// The JSON Schema that means the same, if the reply is JSON.
    pub fn schema(&self) -> Option<&str> {
        match self {
            Self::Schema(json) => Some(json),
            Self::AnyValue => Some("{}"),
            Self::AnyObject => Some(r#"{"type": "object"}"#),
            _ => None,
        }
    }

    /// Tells a model what is wanted: masks keep it valid, but do not show it what a field means.
    pub fn instruction(&self) -> String {
        let joined = |text: &str, with| Vec::from_iter(text.lines().map(str::trim)).join(with);
        let wanted = match self {
            Self::Schema(json) => format!("JSON that follows this schema:\n{}", joined(json, " ")),
            Self::AnyValue => "JSON.".into(),
            Self::AnyObject => "a JSON object.".into(),
            Self::Regex(pattern) => format!("text that matches this regex:\n{pattern}"),
            Self::Choice(texts) => format!("one of these:\n{}", texts.join("\n")),
            Self::Gbnf(grammar) | Self::Lark(grammar) => {
                format!("text that follows this grammar:\n{}", joined(grammar, "\n"))
            }
            Self::StructuralTag(json) => format!("text in this format:\n{}", joined(json, " ")),
        };
        format!("Reply with {wanted}")
    }
}
