//! The names in `type`: JSON Schema's own, and those that tools take from programming languages.

use super::document::Kind;
use super::node::Node;
use super::rules::Types;
use crate::error::CompileError;

/// Adds the type that `name` stands for, in upper or lower case.
pub(super) fn admit(types: &mut Types, name: Node<'_>) -> Result<(), CompileError> {
    // YAML reads the unquoted name in `[string, null]` as the value null.
    let text = if name.kind() == Kind::Null { "null" } else { name.as_str().unwrap_or_default() };
    if admit_lowercase(types, text) || admit_lowercase(types, &text.to_ascii_lowercase()) {
        return Ok(());
    }
    Err(name.invalid(r#""null", "boolean", "integer", "number", "string", "array" or "object""#))
}

fn admit_lowercase(types: &mut Types, name: &str) -> bool {
    let Types { null, boolean, integer, number, string, array, object } = types;
    match name {
        "null" | "none" | "nonetype" => *null = true,
        "boolean" | "bool" => *boolean = true,
        "integer" | "int" | "long" => *integer = true,
        "number" | "float" | "double" => *number = true,
        "string" | "str" => *string = true,
        "array" | "list" | "tuple" | "arraylist" => *array = true,
        // `json_object` is OpenAI's response format for any object.
        "object" | "dict" | "map" | "hashmap" | "json_object" => *object = true,
        "any" => [*null, *boolean, *number, *string, *array, *object] = [true; 6],
        _ => return false,
    }
    true
}
