//! What the output must look like, of whichever kind.

mod args;
mod tools;

use maskwright::{CompileError, ToolChoice, ToolFamily, ToolRequest, Vocabulary};
use maskwright::{Compiler, Grammar, ReplyParser, SchemaOptions, TokenId};
use maskwright_model::{ChatModel, Format, Message, ModelError};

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
    Format(Format),
    Tools { request: ToolRequest, is_family_given: bool },
}

impl Constraint {
    /// How messages refer to the constraint.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn compile(&self, compiler: &Compiler) -> Result<Grammar, Failure> {
        let grammar = match &self.kind {
            Kind::Format(format) => format.compile(compiler, &self.options),
            Kind::Tools { request, .. } => compiler.tools(request, &self.options),
        };
        grammar.map_err(|source| self.failed(source))
    }

    /// Compiles for the vocabulary whose tokens are single bytes, which needs no tokenizer.
    pub fn compile_for_bytes(&self) -> Result<Grammar, Failure> {
        self.compile(&Compiler::new(Vocabulary::bytes()))
    }

    /// Whether it may compile only for one model's vocabulary.
    pub fn may_name_tokens(&self) -> bool {
        matches!(
            self.kind,
            Kind::Format(Format::Gbnf(_) | Format::Lark(_) | Format::StructuralTag(_))
        )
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

    pub fn with_options(&self, change: impl FnOnce(SchemaOptions) -> SchemaOptions) -> Self {
        Self { options: change(self.options.clone()), ..self.clone() }
    }

    /// Without the freedom to invent keys or to call no tool. Where anything may be written, a
    /// mask does not reveal the optional keys and the calls.
    pub fn narrowed(&self) -> Self {
        let mut narrowed = self.with_options(|options| options.close_objects(true));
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
        let Kind::Format(Format::StructuralTag(json)) = &self.kind else { return None };
        Some(json)
    }

    /// The user's request, with the constraint shown to the model.
    pub fn prompt(&self, model: &ChatModel, request: String) -> Result<Vec<TokenId>, ModelError> {
        let request = Message::User(request);
        match &self.kind {
            Kind::Format(format) => {
                model.encode_chat(&[Message::System(format.instruction()), request])
            }
            Kind::Tools { request: tools, .. } => model.encode_chat_with_tools(&[request], tools),
        }
    }

    fn failed(&self, source: CompileError) -> Failure {
        Failure::Compile { name: self.name.clone(), source }
    }
}
