//! One tool, and the shapes in which APIs define it.

use crate::cfg::tags::{Fields, Value};
use crate::error::CompileError;

/// The one parameter of a custom tool.
pub(super) const INPUT_KEY: &str = "input";
const INPUT_SCHEMA: &str = r#"{"type":"object","properties":{"input":{"type":"string"}},"required":["input"],"additionalProperties":false}"#;
const NO_ARGUMENTS: &str = r#"{"type":"object","properties":{},"additionalProperties":false}"#;

/// Something that a model may call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tool {
    name: String,
    description: Option<String>,
    arguments: Arguments,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Arguments {
    Schema(String),
    Input(CustomInput),
}

/// The text that a custom tool takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CustomInput {
    /// Any text.
    Text,
    /// Text that matches a regex as a whole.
    Regex(String),
    /// Text in the language of a Lark grammar.
    Lark(String),
}

impl Tool {
    /// A function whose arguments are an object that `schema`, the text of a JSON Schema, accepts.
    pub fn function(name: impl Into<String>, schema: impl Into<String>) -> Self {
        Self { name: name.into(), description: None, arguments: Arguments::Schema(schema.into()) }
    }

    /// A tool that takes one text. The model calls it as a function with the parameter `input`.
    pub fn custom(name: impl Into<String>, input: CustomInput) -> Self {
        Self { name: name.into(), description: None, arguments: Arguments::Input(input) }
    }

    /// Reads a definition in the shape of OpenAI's Chat Completions or Responses, Anthropic's
    /// Messages, or MCP. A function without a schema takes no arguments.
    pub fn from_json(json: &str) -> Result<Self, CompileError> {
        Self::read(&Value::parse(json)?)
    }

    /// The name that calls use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the definition says of the tool, for the prompt.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The schema of the arguments, for the prompt. A custom tool has one too.
    pub fn parameters(&self) -> &str {
        match &self.arguments {
            Arguments::Schema(schema) => schema,
            Arguments::Input(_) => INPUT_SCHEMA,
        }
    }

    /// `None` for a function.
    pub fn custom_input(&self) -> Option<&CustomInput> {
        match &self.arguments {
            Arguments::Schema(_) => None,
            Arguments::Input(input) => Some(input),
        }
    }

    pub(super) fn read(value: &Value<'_>) -> Result<Self, CompileError> {
        let (is_custom, mut fields) = definition(value)?;
        let name = fields.require("name")?.string()?;
        let schema =
            ["parameters", "input_schema", "inputSchema"].iter().find_map(|key| fields.take(key));
        // To Anthropic, a custom tool is an ordinary function.
        let tool = match schema {
            Some(schema) => Self::function(name, schema.text),
            None if is_custom => Self::custom(name, custom_input(fields.take("format"))?),
            None => Self::function(name, NO_ARGUMENTS),
        };
        Ok(Self { description: fields.string("description")?, ..tool })
    }
}

/// Whether a tool, or a mention of one, is `custom`, and the fields that hold its name.
pub(super) fn definition<'a>(value: &Value<'a>) -> Result<(bool, Fields<'a>), CompileError> {
    let mut fields = value.fields()?;
    match fields.string("type")?.as_deref().unwrap_or("function") {
        kind @ ("function" | "custom") => Ok((kind == "custom", unnested(fields, kind)?)),
        _ => Err(value
            .pointer
            .child("type")
            .unsupported("type", "only function and custom tools can be constrained")),
    }
}

/// Chat Completions nests under the type's name what Responses puts beside it.
pub(super) fn unnested<'a>(mut fields: Fields<'a>, kind: &str) -> Result<Fields<'a>, CompileError> {
    fields.take(kind).map_or(Ok(fields), |nested| nested.fields())
}

fn custom_input(format: Option<Value<'_>>) -> Result<CustomInput, CompileError> {
    let Some(format) = format else { return Ok(CustomInput::Text) };
    let mut fields = format.fields()?;
    let kind = fields.require("type")?;
    let mut grammar = match kind.string()?.as_str() {
        "text" => return Ok(CustomInput::Text),
        "grammar" => unnested(fields, "grammar")?,
        _ => return Err(kind.expected("\"text\" or \"grammar\"")),
    };
    let (syntax, definition) = (grammar.require("syntax")?, grammar.require("definition")?);
    match syntax.string()?.as_str() {
        "regex" => Ok(CustomInput::Regex(definition.string()?)),
        "lark" => Ok(CustomInput::Lark(definition.string()?)),
        _ => Err(syntax.expected("\"regex\" or \"lark\"")),
    }
}
