//! Compiles a request and builds its prompt. Whatever can be refused is refused here, before the
//! model runs and before a stream begins.

use maskwright::{
    Cancellation, CompileError, Compiler, Constraint, Grammar, Limits, MatchError, ReplyParser,
    TokenId, ToolFamily, ToolRequest,
};
use maskwright_model::{ChatModel, ModelError, Sampling, instruction, with_instruction};

use super::job::Job;
use super::parts::Parts;
use super::request::{Located, Request, Tools};
use crate::error::ApiError;

/// Holds thousands of ordinary schemas, and is small beside the model.
const CACHE_BYTES: usize = 64 << 20;

/// Free text needs no grammar, and only tools need a parser.
type Compiled = (Option<Grammar>, Option<ReplyParser>);

pub(super) struct Preparer {
    model: ChatModel,
    compiler: Compiler,
    default_max_tokens: usize,
}

impl Preparer {
    pub(super) fn new(model: ChatModel, default_max_tokens: usize) -> Self {
        let limits = Limits::default().cache_bytes(CACHE_BYTES);
        let compiler = Compiler::with_limits(model.vocabulary().clone(), limits);
        Self { model, compiler, default_max_tokens }
    }

    pub(super) fn prepare(
        &self,
        mut request: Request,
        family: &ToolFamily,
        cancellation: &Cancellation,
    ) -> Result<Job, ApiError> {
        self.allow_thinking(&mut request, family)?;
        combine(&mut request)?;
        let (grammar, parser) = (self.compile(&request, cancellation))
            .map_err(|error| ApiError::uncompiled(&error, |at| request.in_body(at)))?;
        let prompt = self.prompt(&request)?;

        let Request { format, tools, sampling, max_tokens: limit, limit_yields, stops, .. } =
            request;
        let room = self.room_after(&prompt)?;
        let wanted = limit.value.unwrap_or(self.default_max_tokens);
        let max_tokens =
            if limit_yields || limit.value.is_none() { wanted.min(room) } else { wanted };
        let generation =
            self.model.generate(prompt, grammar.as_ref(), Sampling { max_tokens, ..sampling });
        let generation = generation.map_err(|error| match error {
            ModelError::Match(MatchError::BudgetTooSmall { needed, .. }) if max_tokens < wanted => {
                ApiError::ContextExceeded(format!(
                    "the prompt leaves {room} tokens of the model's context, and a valid reply \
                     needs {needed}; shorten the prompt"
                ))
            }
            ModelError::Match(MatchError::BudgetTooSmall { needed, .. }) => ApiError::invalid(
                limit.pointer,
                format!(
                    "a limit of {max_tokens} is too small for a valid reply: {needed} would do"
                ),
            ),
            error => error.into(),
        })?;
        let text_is_json = format.is_some_and(|format| format.value.schema().is_some());
        let tools = tools.map(|tools| tools.request.tools).unwrap_or_default();
        Ok(Job { generation, parser, parts: Parts::new(&tools, text_is_json, stops.value) })
    }

    /// Reasoning is part of the constraint for tools, so a request without tools gets an empty list.
    fn allow_thinking(&self, request: &mut Request, family: &ToolFamily) -> Result<(), ApiError> {
        let Some(budget) = &request.thinking_budget else { return Ok(()) };
        let tools = request.tools.get_or_insert_with(|| Tools {
            request: ToolRequest::new(family.clone(), []),
            origins: Vec::new(),
        });
        (self.model.allow_thinking(&mut tools.request, budget.value))
            .map_err(|error| ApiError::invalid(&budget.pointer, error))
    }

    fn compile(
        &self,
        request: &Request,
        cancellation: &Cancellation,
    ) -> Result<Compiled, CompileError> {
        let (compiler, options) = (&self.compiler, &request.options);
        let compile =
            |constraint: &_| compiler.compile_cancellable(constraint, options, cancellation);
        Ok(match (&request.tools, &request.format) {
            (Some(Tools { request: tools, .. }), _) => (
                Some(compile(&Constraint::Tools(tools.clone()))?),
                Some(compiler.reply_parser(tools, options)?),
            ),
            (None, Some(format)) => (Some(compile(&format.value)?), None),
            (None, None) => (None, None),
        })
    }

    fn prompt(&self, request: &Request) -> Result<Vec<TokenId>, ModelError> {
        let instruction = request.format.as_ref().and_then(|it| self.instruction(&it.value));
        let instructed = instruction.map(|text| with_instruction(&request.messages, &text));
        let messages = instructed.as_ref().unwrap_or(&request.messages);
        match &request.tools {
            Some(tools) => self.model.encode_chat_with_tools(messages, &tools.request),
            None => self.model.encode_chat(messages),
        }
    }

    fn room_after(&self, prompt: &[TokenId]) -> Result<usize, ApiError> {
        let (tokens, context) = (prompt.len(), self.model.context_length());
        context.checked_sub(tokens).filter(|&room| room > 0).ok_or_else(|| {
            ApiError::ContextExceeded(format!(
                "the prompt's {tokens} tokens leave no room for a reply in the model's context of \
                 {context}; shorten the prompt"
            ))
        })
    }

    /// A format that would take over a quarter of the context is enforced without being shown. A
    /// token is about four bytes, so that is when it has more bytes than the context has tokens.
    fn instruction(&self, format: &Constraint) -> Option<String> {
        let fits = |text: &String| text.len() <= self.model.context_length();
        let brief = || format.schema().and_then(|_| instruction(&Constraint::JsonValue));
        instruction(format).filter(fits).or_else(brief)
    }
}

/// Makes a format part of the tools' constraint, and refuses what cannot go with one.
fn combine(request: &mut Request) -> Result<(), ApiError> {
    let Some(Located { value: format, pointer }) = &request.format else { return Ok(()) };
    if !request.stops.value.is_empty() {
        let reason = "stop sequences cannot go with a format, since they could cut a valid reply";
        return Err(ApiError::invalid(&request.stops.pointer, reason));
    }
    let Some(tools) = &mut request.tools else { return Ok(()) };
    let schema = (format.schema()).ok_or_else(|| {
        ApiError::invalid(pointer, "only a JSON format can go with tools or thinking")
    })?;
    tools.request.response_schema = Some(schema.into());
    Ok(())
}
