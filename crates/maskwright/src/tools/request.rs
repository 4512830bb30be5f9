//! What a caller asks of one reply.

use foldhash::HashSet;

use super::family::ToolFamily;
use super::tool::{Tool, definition, unnested};
use crate::cfg::tags::Value;
use crate::error::CompileError;

/// The tools that one reply may call, and what else it may hold.
///
/// Give it to [`Compiler::tools`](crate::Compiler::tools) for the constraint, and to
/// [`Compiler::reply_parser`](crate::Compiler::reply_parser) to read the reply back.
///
/// ```
/// use maskwright::{Compiler, SchemaOptions, TokenId, Tool, ToolChoice};
/// use maskwright::{ToolFamily, ToolRequest, Vocabulary};
///
/// let weather = Tool::from_json(
///     r#"{"name": "weather", "input_schema": {"properties": {"city": {"type": "string"}}}}"#,
/// )?;
/// let request = ToolRequest::new(ToolFamily::named("hermes")?, [weather])
///     .choice(ToolChoice::Required);
/// let (compiler, options) = (Compiler::new(Vocabulary::bytes()), SchemaOptions::default());
/// let mut matcher = compiler.tools(&request, &options)?.matcher();
/// let mut parser = compiler.reply_parser(&request, &options)?;
///
/// let output = "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>";
/// for token in output.bytes().map(|byte| TokenId(byte.into())) {
///     assert!(matcher.accept(token)?);
///     let _events_to_stream = parser.push(token);
/// }
/// let (_last_events, reply) = parser.finish();
/// assert_eq!(reply.calls[0].name, "weather");
/// assert_eq!(reply.calls[0].arguments, r#"{"city": "Oslo"}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ToolRequest {
    /// How the model writes its calls.
    pub family: ToolFamily,
    /// Their names must differ.
    pub tools: Vec<Tool>,
    /// Whether the model must call, and which tools it may.
    pub choice: ToolChoice,
    /// Whether a reply may hold several calls, if the family can write that. On by default.
    pub parallel_calls: bool,
    /// The text of a JSON Schema for the answer, in a reply that calls nothing.
    pub response_schema: Option<String>,
    /// Whether free reasoning comes first.
    pub reasoning: Reasoning,
    /// The thinking budget. After so many tokens of reasoning, only its closing marker is allowed,
    /// and [`Reply::is_reasoning_cut`](crate::Reply::is_reasoning_cut) is set.
    pub max_reasoning_tokens: Option<u32>,
}

/// Whether a model must call a tool, and which it may.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToolChoice {
    /// An answer, or calls to any tools.
    #[default]
    Auto,
    /// At least one call.
    Required,
    /// Exactly one call, to this tool.
    Named(String),
    /// As `Auto` or `Required`, among some of the tools.
    Allowed {
        /// The tools that may be called.
        names: Vec<String>,
        /// Whether one must be.
        required: bool,
    },
    /// An answer, and no call.
    None,
}

impl ToolChoice {
    /// Whether a reply may be an answer, with no call.
    pub fn allows_answer(&self) -> bool {
        matches!(self, Self::Auto | Self::None | Self::Allowed { required: false, .. })
    }

    /// The names that the choice is limited to, or `None` if it takes every tool.
    pub(super) fn names(&self) -> Option<impl Iterator<Item = &str>> {
        let names = match self {
            Self::Auto | Self::Required => return None,
            Self::None => &[][..],
            Self::Named(name) => std::slice::from_ref(name),
            Self::Allowed { names, .. } => names,
        };
        Some(names.iter().map(String::as_str))
    }
}

/// Whether a reply begins with a section of free reasoning. The rendered prompt decides which: look
/// for [`ToolFamily::reasoning_marker`] at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reasoning {
    /// It does not.
    #[default]
    Off,
    /// The model may open one, if its family has them.
    MayOpen,
    /// The prompt has opened one, and the model must close it.
    AlreadyOpen,
}

impl ToolRequest {
    /// Lets the model answer freely or call any of the tools.
    pub fn new(family: ToolFamily, tools: impl IntoIterator<Item = Tool>) -> Self {
        Self {
            family,
            tools: Vec::from_iter(tools),
            choice: ToolChoice::default(),
            parallel_calls: true,
            response_schema: None,
            reasoning: Reasoning::default(),
            max_reasoning_tokens: None,
        }
    }

    /// Reads an array of [tools](Tool::from_json), or else the `tools`, `tool_choice` and
    /// `parallel_tool_calls` of an OpenAI, Anthropic or MCP request body, and none of its other fields.
    pub fn from_json(family: ToolFamily, json: &str) -> Result<Self, CompileError> {
        let body = Value::parse(json)?;
        let with_tools = |tools: Vec<Value<'_>>| {
            Ok(Self::new(family, tools.iter().map(Tool::read).collect::<Result<Vec<_>, _>>()?))
        };
        if body.is_array() {
            return with_tools(body.items()?);
        }
        let mut fields = body.fields()?;
        let mut request = with_tools(fields.require("tools")?.items()?)?;
        request.parallel_calls = fields.flag("parallel_tool_calls")?.unwrap_or(true);
        match fields.take("tool_choice").or_else(|| fields.take("toolChoice")) {
            Some(choice) => request.read_choice(&choice),
            None => Ok(request),
        }
    }

    /// Sets [`choice`](#structfield.choice).
    pub fn choice(self, choice: ToolChoice) -> Self {
        Self { choice, ..self }
    }

    /// Sets [`choice`](#structfield.choice) from any API's `tool_choice`. Anthropic's can also
    /// turn [`parallel_calls`](#structfield.parallel_calls) off.
    pub fn choice_from_json(self, json: &str) -> Result<Self, CompileError> {
        self.read_choice(&Value::parse(json)?)
    }

    /// Sets [`parallel_calls`](#structfield.parallel_calls).
    pub fn parallel_calls(self, parallel_calls: bool) -> Self {
        Self { parallel_calls, ..self }
    }

    /// Sets [`response_schema`](#structfield.response_schema).
    pub fn response_schema(self, schema: impl Into<String>) -> Self {
        Self { response_schema: Some(schema.into()), ..self }
    }

    /// Sets [`reasoning`](#structfield.reasoning).
    pub fn reasoning(self, reasoning: Reasoning) -> Self {
        Self { reasoning, ..self }
    }

    /// Sets [`max_reasoning_tokens`](#structfield.max_reasoning_tokens).
    pub fn max_reasoning_tokens(self, most: u32) -> Self {
        Self { max_reasoning_tokens: Some(most), ..self }
    }

    /// The tools that [`choice`](#structfield.choice) lets the model call, for a prompt to list.
    pub fn callable_tools(&self) -> impl Iterator<Item = &Tool> {
        self.callable_indexes().map(|index| &self.tools[index])
    }

    pub(super) fn callable_indexes(&self) -> impl Iterator<Item = usize> {
        let names = self.choice.names().map(HashSet::from_iter);
        (0..self.tools.len()).filter(move |&index| {
            names.as_ref().is_none_or(|names| names.contains(self.tools[index].name()))
        })
    }

    fn read_choice(mut self, value: &Value<'_>) -> Result<Self, CompileError> {
        if value.is_string() {
            return Ok(self.choice(mode(value)?));
        }
        let mut fields = value.fields()?;
        self.parallel_calls &= fields.flag("disable_parallel_tool_use")? != Some(true);
        // MCP has only a mode, whose default is `auto`.
        let Some(kind) = fields.take("type").or_else(|| fields.take("mode")) else {
            return fields.finish().map(|()| self.choice(ToolChoice::Auto));
        };
        Ok(self.choice(match kind.string()?.as_str() {
            kind @ ("function" | "custom" | "tool") => {
                ToolChoice::Named(unnested(fields, kind)?.require("name")?.string()?)
            }
            kind @ "allowed_tools" => {
                let mut fields = unnested(fields, kind)?;
                let name = |tool| definition(tool)?.1.require("name")?.string();
                let tools = fields.require("tools")?.items()?;
                let names = tools.iter().map(name).collect::<Result<_, _>>()?;
                match mode(&fields.require("mode")?)? {
                    ToolChoice::None => ToolChoice::None,
                    mode => ToolChoice::Allowed { names, required: mode == ToolChoice::Required },
                }
            }
            _ => mode(&kind)?,
        }))
    }
}

fn mode(value: &Value<'_>) -> Result<ToolChoice, CompileError> {
    match value.string()?.as_str() {
        "auto" => Ok(ToolChoice::Auto),
        "required" | "any" => Ok(ToolChoice::Required),
        "none" => Ok(ToolChoice::None),
        _ => Err(value.expected("\"auto\", \"required\", \"any\", \"none\" or a choice of tools")),
    }
}
