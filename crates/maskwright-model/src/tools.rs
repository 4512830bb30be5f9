//! Tools as chat templates take them.

use maskwright::{CustomInput, Tool, ToolFamily};
use minijinja::{Value, context};

use crate::error::ModelError;
use crate::json;

/// Markers that identify the tool family of a chat template. The first one found decides.
const SIGNS: [(&str, &str); 3] = [
    ("<parameter=", "qwen3-coder"),
    ("<tool_call>", "hermes"),
    ("<|start_header_id|>ipython", "llama-3"),
];

pub(crate) fn family(template: &str) -> Option<ToolFamily> {
    let (_, name) = SIGNS.iter().find(|(sign, _)| template.contains(sign))?;
    ToolFamily::named(name).ok()
}

/// A tool in the shape that chat templates expect.
pub(crate) fn definition(tool: &Tool) -> Result<Value, ModelError> {
    Ok(context! { type => "function", function => function(tool)? })
}

pub(crate) fn function(tool: &Tool) -> Result<Value, ModelError> {
    let grammar = match tool.custom_input() {
        Some(CustomInput::Regex(regex)) => Some(format!("The input matches this regex: {regex}")),
        Some(CustomInput::Lark(lark)) => Some(format!("The input follows this grammar: {lark}")),
        _ => None,
    };
    let description = Vec::from_iter(tool.description().into_iter().chain(grammar.as_deref()));
    Ok(context! {
        name => tool.name(),
        description => description.join(" "),
        parameters => json::parse(tool.parameters()).map_err(ModelError::prompt)?,
    })
}
