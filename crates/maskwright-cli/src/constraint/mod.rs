//! What the output must look like, of whichever kind.

mod args;
mod tools;

use maskwright::{CompileError, Constraint, ToolChoice, ToolFamily, ToolRequest, Vocabulary};
use maskwright::{Compiler, Grammar, ReplyParser, SchemaOptions, TokenId};
use maskwright_model::{ChatModel, Message, ModelError, instruction};

pub use self::args::ConstraintArgs;
use crate::failure::Failure;

/// A constraint with the rest that the command line said of it.
#[derive(Clone)]
pub struct UserConstraint {
    name: String,
    constraint: Constraint,
    options: SchemaOptions,
    is_family_given: bool,
}

impl UserConstraint {
    /// How messages refer to the constraint.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn compile(&self, compiler: &Compiler) -> Result<Grammar, Failure> {
        compiler.compile(&self.constraint, &self.options).map_err(|source| self.failed(source))
    }

    /// Compiles for the vocabulary whose tokens are single bytes, which needs no tokenizer.
    pub fn compile_for_bytes(&self) -> Result<Grammar, Failure> {
        self.compile(&Compiler::new(Vocabulary::bytes()))
    }

    /// Whether it may compile only for one model's vocabulary.
    pub fn may_name_tokens(&self) -> bool {
        matches!(
            self.constraint,
            Constraint::Gbnf(_) | Constraint::Lark(_) | Constraint::StructuralTag(_)
        )
    }

    /// `None` unless the constraint is a set of tools.
    pub fn reply_parser(&self, compiler: &Compiler) -> Result<Option<ReplyParser>, Failure> {
        let Constraint::Tools(request) = &self.constraint else { return Ok(None) };
        compiler.reply_parser(request, &self.options).map(Some).map_err(|error| self.failed(error))
    }

    /// Sets the tools' family, unless the user has.
    pub fn suggest_family(&mut self, family: Option<ToolFamily>) {
        if let (Constraint::Tools(request), Some(family), false) =
            (&mut self.constraint, family, self.is_family_given)
        {
            request.family = family;
        }
    }

    /// Makes room for reasoning before a JSON answer, by turning it into a request with no tools.
    pub fn into_tool_request(mut self) -> Result<Self, Failure> {
        if !matches!(self.constraint, Constraint::Tools(_)) {
            let schema = self.constraint.schema().ok_or(Failure::NoRoomToThink)?;
            let request = ToolRequest::new(tools::load_family(tools::DEFAULT_FAMILY)?, []);
            self.constraint = Constraint::Tools(request.response_schema(schema));
        }
        Ok(self)
    }

    /// `None` unless the constraint is a set of tools.
    pub fn tool_request(&mut self) -> Option<&mut ToolRequest> {
        let Constraint::Tools(request) = &mut self.constraint else { return None };
        Some(request)
    }

    pub fn with_options(&self, change: impl FnOnce(SchemaOptions) -> SchemaOptions) -> Self {
        Self { options: change(self.options.clone()), ..self.clone() }
    }

    /// The same with closed objects and a required tool call, for `sample`. Where any key or any
    /// text is allowed, a random walk would almost never spell a declared key or a call.
    pub fn narrowed(&self) -> Self {
        let mut narrowed = self.with_options(|options| options.close_objects(true));
        if let Constraint::Tools(request) = &mut narrowed.constraint {
            match &mut request.choice {
                choice @ ToolChoice::Auto => *choice = ToolChoice::Required,
                ToolChoice::Allowed { required, .. } => *required = true,
                _ => {}
            }
        }
        narrowed
    }

    pub fn structural_tag(&self) -> Option<&str> {
        let Constraint::StructuralTag(json) = &self.constraint else { return None };
        Some(json)
    }

    /// The user's request, with the constraint shown to the model.
    pub fn prompt(&self, model: &ChatModel, request: String) -> Result<Vec<TokenId>, ModelError> {
        let messages = |format: Option<&Constraint>| {
            let system = format.and_then(instruction).map(Message::System);
            Vec::from_iter(system.into_iter().chain([Message::User(request)]))
        };
        let Constraint::Tools(tools) = &self.constraint else {
            return model.encode_chat(&messages(Some(&self.constraint)));
        };
        let answer = tools.response_schema.clone().map(Constraint::JsonSchema);
        model.encode_chat_with_tools(&messages(answer.as_ref()), tools)
    }

    fn failed(&self, source: CompileError) -> Failure {
        Failure::Compile { name: self.name.clone(), source }
    }
}
