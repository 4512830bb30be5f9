//! What the output must look like, of whichever kind.

mod args;
mod tools;

use maskwright::{CompileError, ToolChoice, ToolFamily, ToolRequest, Vocabulary};
use maskwright::{Compiler, Grammar, KeyOrder, ReplyParser, SchemaOptions, TokenId};
use maskwright_model::{ChatModel, Message, ModelError};

pub use self::args::ConstraintArgs;
use crate::failure::Failure;

#[derive(Clone)]
pub struct Constraint {
    name: String,
    kind: Kind,
    options: SchemaOptions,
}

#[derive(Clone)]
enum Kind {
    Schema(String),
    AnyValue,
    AnyObject,
    Regex(String),
    Choice(Vec<String>),
    Gbnf(String),
    Lark(String),
    StructuralTag(String),
    Tools { request: ToolRequest, is_family_given: bool },
}

impl Constraint {
    /// How messages refer to the constraint.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn compile(&self, compiler: &Compiler) -> Result<Grammar, Failure> {
        let options = &self.options;
        let grammar = match &self.kind {
            Kind::Schema(json) => compiler.json_schema(json, options),
            Kind::AnyValue => compiler.json_value(options),
            Kind::AnyObject => compiler.json_object(options),
            Kind::Regex(pattern) => compiler.regex(pattern),
            Kind::Choice(texts) => compiler.choice(texts),
            Kind::Gbnf(grammar) => compiler.gbnf(grammar),
            Kind::Lark(grammar) => compiler.lark(grammar, options),
            Kind::StructuralTag(json) => compiler.structural_tag(json, options),
            Kind::Tools { request, .. } => compiler.tools(request, options),
        };
        grammar.map_err(|source| self.failed(source))
    }

    /// Compiles for the vocabulary whose tokens are single bytes, which needs no tokenizer.
    pub fn compile_for_bytes(&self) -> Result<Grammar, Failure> {
        self.compile(&Compiler::new(Vocabulary::bytes()))
    }

    /// Whether it may compile only for one model's vocabulary.
    pub fn may_name_tokens(&self) -> bool {
        matches!(self.kind, Kind::Gbnf(_) | Kind::Lark(_) | Kind::StructuralTag(_))
    }

    /// `None` unless the constraint is a set of tools.
    pub fn reply_parser(&self, compiler: &Compiler) -> Result<Option<ReplyParser>, Failure> {
        let Kind::Tools { request, .. } = &self.kind else { return Ok(None) };
        compiler.reply_parser(request, &self.options).map(Some).map_err(|error| self.failed(error))
    }

    /// Sets the tools' family, unless the user has.
    pub fn suggest_family(&mut self, family: Option<ToolFamily>) {
        if let (Kind::Tools { request, is_family_given: false }, Some(family)) =
            (&mut self.kind, family)
        {
            request.family = family;
        }
    }

    pub fn with_key_order(&self, order: KeyOrder) -> Self {
        Self { options: self.options.clone().key_order(order), ..self.clone() }
    }

    /// Without the freedom to invent keys or to call no tool. Where anything may be written, a
    /// mask does not reveal the optional keys and the calls.
    pub fn narrowed(&self) -> Self {
        let mut narrowed = self.clone();
        narrowed.options.close_objects |= !matches!(self.kind, Kind::AnyValue | Kind::AnyObject);
        if let Kind::Tools { request, .. } = &mut narrowed.kind {
            match &mut request.choice {
                choice @ ToolChoice::Auto => *choice = ToolChoice::Required,
                ToolChoice::Allowed { required, .. } => *required = true,
                _ => {}
            }
        }
        narrowed
    }

    pub fn structural_tag(&self) -> Option<&str> {
        let Kind::StructuralTag(json) = &self.kind else { return None };
        Some(json)
    }

    /// Tells a model what is wanted: masks keep it valid, but do not show it what a field means.
    pub fn prompt(&self, model: &ChatModel, request: String) -> Result<Vec<TokenId>, ModelError> {
        let joined = |text: &str, with| Vec::from_iter(text.lines().map(str::trim)).join(with);
        let wanted = match &self.kind {
            Kind::Schema(json) => format!("JSON that follows this schema:\n{}", joined(json, " ")),
            Kind::AnyValue => "JSON.".into(),
            Kind::AnyObject => "a JSON object.".into(),
            Kind::Regex(pattern) => format!("text that matches this regex:\n{pattern}"),
            Kind::Choice(texts) => format!("one of these:\n{}", texts.join("\n")),
            Kind::Gbnf(grammar) | Kind::Lark(grammar) => {
                format!("text that follows this grammar:\n{}", joined(grammar, "\n"))
            }
            Kind::StructuralTag(json) => format!("text in this format:\n{}", joined(json, " ")),
            Kind::Tools { request: tools, .. } => {
                return model.encode_chat_with_tools(&[Message::user(request)], tools);
            }
        };
        model
            .encode_chat(&[Message::system(format!("Reply with {wanted}")), Message::user(request)])
    }

    fn failed(&self, source: CompileError) -> Failure {
        Failure::Compile { name: self.name.clone(), source }
    }
}
