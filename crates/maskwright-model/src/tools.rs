//! Tells a model about tools.

use maskwright::{Compiler, SchemaOptions, Tool, ToolChoice, ToolFamily, ToolRequest, Vocabulary};
use minijinja::{Value, context};

use crate::error::ModelError;
use crate::json;
use crate::template::{Message, Role};

/// Text that gives away the family of a chat template. The first that it holds counts.
const SIGNS: [(&str, &str); 3] = [
    ("<parameter=", "qwen3-coder"),
    ("<tool_call>", "hermes"),
    ("<|start_header_id|>ipython", "llama-3"),
];

// Small models follow a plausible example, and not one made of placeholders.
const EXAMPLE_REQUEST: &str = "Take the square root of 9.";
const EXAMPLE_TOOL: &str = "square_root";
const EXAMPLE_SCHEMA: &str =
    r#"{"type": "object", "properties": {"number": {"const": 9}}, "required": ["number"]}"#;

pub(crate) fn family(template: &str) -> Option<ToolFamily> {
    let (_, name) = SIGNS.iter().find(|(sign, _)| template.contains(sign))?;
    ToolFamily::named(name).ok()
}

/// The tools in the shape that chat templates expect.
pub(crate) fn definitions(request: &ToolRequest) -> Result<Vec<Value>, ModelError> {
    let definition = |tool: &Tool| {
        let function = context! {
            name => tool.name(),
            description => tool.description().unwrap_or_default(),
            parameters => json::parse(tool.parameters()).map_err(ModelError::prompt)?,
        };
        Ok(context! { type => "function", function })
    };
    request.tools.iter().map(definition).collect()
}

/// The conversation for a template that has no place for tools. The system message lists them,
/// and one exchange shows the form of a call.
pub(crate) fn introduce(
    request: &ToolRequest,
    messages: &[Message],
) -> Result<Vec<Message>, ModelError> {
    let (mut system, turns) = match messages {
        [Message { role: Role::System, content }, turns @ ..] => (format!("{content}\n\n"), turns),
        turns => (String::new(), turns),
    };
    system += "If one of these functions fits the request, reply with a call to it:";
    for definition in definitions(request)? {
        let line =
            definition.get_attr("function").and_then(|function| json::write(&function, None));
        system += &format!("\n{}", line.map_err(ModelError::prompt)?);
    }
    let example = Message { role: Role::Assistant, content: example_call(&request.family)? };
    Ok([&[Message::system(system), Message::user(EXAMPLE_REQUEST), example], turns].concat())
}

/// The shortest call that the family's constraint allows, so that no family is described twice.
fn example_call(family: &ToolFamily) -> Result<String, ModelError> {
    let tool = Tool::function(EXAMPLE_TOOL, EXAMPLE_SCHEMA);
    let request = ToolRequest::new(family.clone(), [tool]).choice(ToolChoice::Required);
    let grammar = Compiler::new(Vocabulary::bytes()).tools(&request, &SchemaOptions::default());
    let ending = grammar.map_err(ModelError::prompt)?.matcher().ending()?;
    Ok(String::from_utf8_lossy(&Vec::from_iter(ending.iter().map(|byte| byte.0 as u8))).into())
}
