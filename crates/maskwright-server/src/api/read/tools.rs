//! Tools and `tool_choice`. The library parses every API's shapes. This module refuses the fields
//! that the library would ignore, and records where each schema is in the body, for errors.

use std::collections::BTreeMap;

use maskwright::{CompileError, Tool, ToolChoice, ToolRequest};
use serde_json::json;

use super::json::{Fields, Node};
use crate::api::Result;
use crate::api::write::{Json, to_json};
use crate::engine::{Profile, Tools};
use crate::error::ApiError;

/// With the characters below, this covers the names that OpenAI, Anthropic and MCP allow.
const MAX_NAME_BYTES: usize = 128;

/// `None` if the request has no tools and demands no call.
pub fn read(
    body: &mut Fields<'_>,
    profile: &Profile,
    schema_key: SchemaKey,
) -> Result<Option<Tools>> {
    let mut request = ToolRequest::new(profile.family.clone(), [])
        .parallel_calls(body.read("parallel_tool_calls", Node::flag)?.unwrap_or(true));
    let mut origins = Vec::new();
    for (index, node) in body.read("tools", Node::items)?.unwrap_or_default().iter().enumerate() {
        let filled = with_nulls_filled(node);
        let json = filled.as_deref().unwrap_or(node.raw).get();
        let tool = Tool::from_json(json).map_err(|error| within(node, &error))?;
        let definition = definition(node)?;
        origins
            .push((format!("/tools/{index}/parameters"), definition.pointer_to(schema_key.name())));
        origins.push((format!("/tools/{index}"), definition.pointer.clone()));
        check(definition, &tool, schema_key)?;
        request.tools.push(tool);
    }
    if let Some(node) = body.take("tool_choice") {
        request =
            request.choice_from_json(node.raw.get()).map_err(|error| within(&node, &error))?;
    }
    let is_idle =
        request.tools.is_empty() && matches!(request.choice, ToolChoice::Auto | ToolChoice::None);
    Ok((!is_idle).then_some(Tools { request, origins }))
}

/// Where a vendor puts a function's schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SchemaKey {
    /// OpenAI's, which may be left out.
    Parameters,
    /// Anthropic's, which may not.
    InputSchema,
}

impl SchemaKey {
    fn name(self) -> &'static str {
        match self {
            Self::Parameters => "parameters",
            Self::InputSchema => "input_schema",
        }
    }
}

/// Anthropic's types let an `input_schema` have null for its `properties` or `required`, as JSON
/// Schema does not. `None` if the tool has neither.
fn with_nulls_filled(tool: &Node<'_>) -> Option<Json> {
    let members = |json: &str| serde_json::from_str::<BTreeMap<String, Json>>(json).ok();
    let key = SchemaKey::InputSchema.name();
    let mut tool = members(tool.raw.get())?;
    let mut schema = members(tool.get(key)?.get())?;
    let mut had_null = false;
    for (keyword, empty) in [("properties", json!({})), ("required", json!([]))] {
        if schema.get(keyword).is_some_and(|value| value.get() == "null") {
            schema.insert(keyword.into(), to_json(empty));
            had_null = true;
        }
    }
    had_null.then(|| {
        tool.insert(key.into(), to_json(schema));
        to_json(tool)
    })
}

fn within(node: &Node<'_>, error: &CompileError) -> ApiError {
    ApiError::uncompiled(error, |at| format!("{}{at}", node.pointer))
}

/// The fields beside a tool's name, which Chat Completions nests under its type.
fn definition<'b>(node: &Node<'b>) -> Result<Fields<'b>> {
    let mut fields = node.fields()?;
    let kind = fields.read("type", Node::string)?;
    fields.ignore(&["cache_control"]);
    match fields.read(kind.as_deref().unwrap_or("function"), Node::fields)? {
        Some(nested) => fields.finish().map(|()| nested),
        None => Ok(fields),
    }
}

fn check(mut definition: Fields<'_>, tool: &Tool, schema_key: SchemaKey) -> Result<()> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let name = definition.require("name")?;
    if tool.name().len() > MAX_NAME_BYTES || !tool.name().bytes().all(is_allowed) {
        return Err(
            name.expected(&format!("up to {MAX_NAME_BYTES} letters, digits, `_`, `-` and `.`"))
        );
    }
    match (schema_key, tool.custom_input()) {
        (SchemaKey::InputSchema, _) => _ = definition.require(schema_key.name())?,
        (SchemaKey::Parameters, Some(_)) => definition.ignore(&["format"]),
        (SchemaKey::Parameters, None) => definition.ignore(&[schema_key.name()]),
    }
    definition.ignore(&["description", "strict", "output_schema", "eager_input_streaming"]);
    definition.allow_only(&[
        ("allowed_callers", json!(["direct"])),
        ("async", json!(false)),
        ("defer_loading", json!(false)),
        ("input_examples", json!([])),
    ])?;
    definition.finish()
}
