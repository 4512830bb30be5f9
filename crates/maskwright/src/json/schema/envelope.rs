//! Finds the schema inside an API's wrapper.
//!
//! To JSON Schema, OpenAI's `{"name": …, "strict": …, "schema": …}` is three unknown keywords,
//! which allow every value. Whoever passes it means the schema inside.
//!
//! Invariant: an object with a keyword that constrains values is never unwrapped.

use super::dialect::{Dialect, Draft};
use super::document::Kind;
use super::node::Node;
use crate::error::CompileError;

/// The keys that hold a schema or a further wrapper, and whether each belongs to a tool.
const CONTENTS: [(&str, bool); 7] = [
    ("response_format", false),
    ("json_schema", false),
    ("schema", false),
    ("function", true),
    ("parameters", true),
    ("input_schema", true),
    ("inputSchema", true),
];

/// The values of `type` that mark a wrapper. To Anthropic, a `custom` tool is a function.
const WRAPPER_TYPES: [&str; 3] = ["json_schema", "function", "custom"];

/// The schema that `node` is or holds, and whether that describes a tool's arguments.
pub(super) fn open(mut node: Node<'_>) -> Result<(Node<'_>, bool), CompileError> {
    let (mut is_tool, mut must_hold_schema) = (false, false);
    while !constrains(node) {
        let is_typed = node.get("type").is_some_and(is_wrapper_type);
        let is_named = node.get("name").is_some_and(|name| name.kind() == Kind::String);
        let has_strict = node.get("strict").is_some_and(|strict| strict.as_boolean().is_some());
        let content = CONTENTS.iter().find_map(|&(key, of_tool)| {
            Some((node.get(key).filter(|value| value.kind() == Kind::Object)?, of_tool))
        });
        match content {
            Some((content, of_tool))
                if is_typed || is_named || has_strict || node.children().len() == 1 =>
            {
                must_hold_schema = is_typed && matches!(content.key(), "function" | "json_schema");
                (node, is_tool) = (content, of_tool);
            }
            _ if is_typed || must_hold_schema => {
                return Err(node.invalid(
                    "a JSON Schema, but this is a tool or a response format that holds none; \
                     add its `parameters` or `schema`, or compile it as a tool",
                ));
            }
            _ => break,
        }
    }
    Ok((node, is_tool))
}

/// Whether the value has any keyword that JSON Schema gives a meaning to.
fn constrains(node: Node<'_>) -> bool {
    node.children().any(|value| {
        Dialect::of(Draft::Unstated).has(value.key())
            && !(value.key() == "type" && is_wrapper_type(value))
    })
}

fn is_wrapper_type(value: Node<'_>) -> bool {
    value.as_str().is_some_and(|name| WRAPPER_TYPES.contains(&name))
}
