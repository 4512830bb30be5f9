//! Every kind of constraint as one type, so that one check serves them all.

use maskwright::{CompileError, Compiler, Grammar, SchemaOptions, ToolRequest};

/// The argument of the [`Compiler`] method of the same name.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// A JSON Schema.
    JsonSchema(String),
    /// A regex.
    Regex(String),
    /// One of some texts.
    Choice(Vec<String>),
    /// A grammar in GBNF.
    Gbnf(String),
    /// A grammar in Lark.
    Lark(String),
    /// A structural tag.
    StructuralTag(String),
    /// A reply that may call tools.
    Tools(ToolRequest),
}

impl Constraint {
    /// Compiles it, with `options` for any schemas in it.
    pub fn compile(
        &self,
        compiler: &Compiler,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        match self {
            Self::JsonSchema(schema) => compiler.json_schema(schema, options),
            Self::Regex(pattern) => compiler.regex(pattern),
            Self::Choice(members) => compiler.choice(members),
            Self::Gbnf(grammar) => compiler.gbnf(grammar),
            Self::Lark(grammar) => compiler.lark(grammar, options),
            Self::StructuralTag(tag) => compiler.structural_tag(tag, options),
            Self::Tools(request) => compiler.tools(request, options),
        }
    }
}
