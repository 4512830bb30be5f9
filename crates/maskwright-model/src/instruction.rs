//! Tells a model what its reply must look like.

use maskwright::Constraint;

/// The text that asks a model for what `constraint` allows. Masks keep a reply valid, but do not
/// show the model what a field means.
///
/// It is `None` for tools, which [`encode_chat_with_tools`](crate::ChatModel::encode_chat_with_tools)
/// shows in the model's own way.
pub fn instruction(constraint: &Constraint) -> Option<String> {
    let wanted = match constraint {
        Constraint::JsonSchema(json) => return Some(schema_instruction(json)),
        Constraint::JsonValue => "JSON.".into(),
        Constraint::JsonObject => "a JSON object.".into(),
        Constraint::Regex(pattern) => format!("text that matches this regex:\n{pattern}"),
        Constraint::Choice(texts) => format!("one of these:\n{}", texts.join("\n")),
        Constraint::Gbnf(grammar) | Constraint::Lark(grammar) => {
            format!("text that follows this grammar:\n{}", unindented(grammar, "\n"))
        }
        Constraint::StructuralTag(json) => {
            format!("text in this format:\n{}", unindented(json, " "))
        }
        _ => return None,
    };
    Some(format!("Reply with {wanted}"))
}

pub(crate) fn schema_instruction(schema: &str) -> String {
    format!("Reply with JSON that follows this schema:\n{}", unindented(schema, " "))
}

fn unindented(text: &str, line_break: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim)).join(line_break)
}
