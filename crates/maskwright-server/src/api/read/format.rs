//! The format of the answer.

use maskwright::{Constraint, SchemaOptions, Whitespace};

use super::conversation::Conversation;
use super::json::{Fields, Node};
use crate::api::Result;
use crate::engine::Located;
use crate::error::ApiError;

/// Any API's format object.
pub fn standard(
    node: Option<Node<'_>>,
    conversation: &mut Conversation,
) -> Result<Option<Located<Constraint>>> {
    let Some(node) = node else { return Ok(None) };
    let mut fields = node.fields()?;
    let kind = fields.require("type")?;
    let format = match kind.string()?.as_str() {
        "text" => None,
        "json_object" => Some(node.locate(Constraint::JsonObject)),
        "json_schema" => match fields.read("json_schema", Node::fields)? {
            // Chat Completions nests the fields that the other APIs put beside `type`, and its
            // `schema` is optional.
            Some(mut nested) => {
                let format = described_schema(&mut nested, conversation)?;
                nested.finish()?;
                format.or(Some(node.locate(Constraint::JsonObject)))
            }
            None => {
                let format = described_schema(&mut fields, conversation)?;
                Some(format.ok_or_else(|| fields.missing("schema"))?)
            }
        },
        _ => return Err(kind.expected(r#""text", "json_object" or "json_schema""#)),
    };
    fields.finish().map(|()| format)
}

/// The description is for the model, so it joins the conversation.
fn described_schema(
    fields: &mut Fields<'_>,
    conversation: &mut Conversation,
) -> Result<Option<Located<Constraint>>> {
    // The whole schema is enforced, with or without `strict`.
    fields.ignore(&["name", "strict"]);
    conversation.instruct(fields.read("description", Node::string)?.unwrap_or_default())?;
    Ok(fields
        .take("schema")
        .map(|schema| schema.locate(Constraint::JsonSchema(schema.raw.get().into()))))
}

/// vLLM's `structured_outputs`, or else the API's own format.
pub fn structured_or(
    own: Option<Located<Constraint>>,
    body: &mut Fields<'_>,
) -> Result<(Option<Located<Constraint>>, SchemaOptions)> {
    let mut fields = body.nested("structured_outputs")?;
    let mut flag = |key| fields.read(key, Node::flag);
    let options = SchemaOptions::default()
        .close_objects(flag("disable_additional_properties")?.unwrap_or(true))
        .whitespace(match flag("disable_any_whitespace")? {
            // Indentation costs a model tokens, and gives no better answers.
            None => Whitespace::Spaced,
            Some(true) => Whitespace::Compact,
            Some(false) => Whitespace::Flexible,
        });
    let any_object = (flag("json_object")? == Some(true)).then(|| Located {
        value: Constraint::JsonObject,
        pointer: fields.pointer_to("json_object"),
    });

    let mut read = |key, format: fn(&Node<'_>) -> Result<Constraint>| {
        fields.read(key, |node| Ok(node.locate(format(node)?)))
    };
    let formats = [
        own,
        any_object,
        read("json", |node| json_text(node).map(Constraint::JsonSchema))?,
        read("regex", |node| node.string().map(Constraint::Regex))?,
        read("choice", |node| node.strings().map(Constraint::Choice))?,
        read("grammar", |node| node.string().map(Constraint::grammar))?,
        read("structural_tag", |node| json_text(node).map(Constraint::StructuralTag))?,
    ];
    fields.finish()?;
    let mut formats = formats.into_iter().flatten();
    match (formats.next(), formats.next()) {
        (Some(first), Some(second)) => {
            let reason = format!("only one format can be given, and {} is another", first.pointer);
            Err(ApiError::invalid(second.pointer, reason))
        }
        (format, _) => Ok((format, options)),
    }
}

/// A JSON document, as itself or inside a string.
fn json_text(node: &Node<'_>) -> Result<String> {
    if node.is_string() { node.string() } else { Ok(node.raw.get().into()) }
}
