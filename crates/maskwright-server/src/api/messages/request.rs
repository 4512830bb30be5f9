//! Reads a request for a message.

use maskwright_model::Message;
use serde_json::json;

use crate::api::Result;
use crate::api::read::tools::{self, SchemaKey};
use crate::api::read::{self, Conversation, Fields, Node, format, parameters};
use crate::engine::{Located, Profile, Request};
use crate::error::ApiError;

pub(super) fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<Request> {
    body.ignore(&["cache_control", "diagnostics", "inference_geo", "metadata", "service_tier"]);
    body.ignore(&["speed", "user_profile_id", "workspace_id"]);
    if body.peek("thread").is_some() {
        return Err(ApiError::NoThreads);
    }
    let max_tokens = parameters::max_tokens(body, "max_tokens")?;
    if max_tokens.value.is_none() {
        return Err(body.missing("max_tokens"));
    }
    let mut conversation = Conversation::default();
    conversation.instruct(body.read("system", read::text)?.unwrap_or_default())?;

    let mut config = body.nested("output_config")?;
    // `output_format` is the older name.
    let format = config.take("format").or_else(|| body.take("output_format"));
    let format = format::standard(format, &mut conversation)?;
    config.allow_only(&[("effort", json!("high"))])?;
    config.finish()?;
    let (format, options) = format::structured_or(format, body)?;

    let turns = body.require("messages")?;
    conversation.read_turns(&turns, message)?;
    let messages = conversation.finish()?;
    if let Some(Message::Assistant { .. }) = messages.last() {
        return Err(turns.refuse("prefilling the reply is not supported; end with a user message"));
    }
    Ok(Request {
        messages,
        format,
        options,
        tools: tools::read(body, profile, SchemaKey::InputSchema)?,
        sampling: parameters::sampling(body)?,
        max_tokens,
        // Every client must give one, and most give far more than they expect to use.
        limit_yields: true,
        thinking_budget: body.read("thinking", thinking_budget)?.flatten(),
        stops: parameters::stops(body, "stop_sequences")?,
    })
}

fn thinking_budget(node: &Node<'_>) -> Result<Option<Located<u32>>> {
    let mut fields = node.fields()?;
    let kind = fields.require("type")?;
    let budget = match kind.string()?.as_str() {
        "disabled" => None,
        "enabled" => Some(parameters::token_count(&fields.require("budget_tokens")?)?),
        "adaptive" => Some(u32::MAX),
        _ => return Err(kind.expected(r#""enabled", "adaptive" or "disabled""#)),
    };
    fields.finish().map(|()| budget.map(|budget| node.locate(budget)))
}

/// Results come first, then the text, then calls, whatever the order of the blocks. Clients send
/// replies back whole, with what their SDK added, so other fields are passed over.
fn message(conversation: &mut Conversation, mut message: Fields<'_>) -> Result<()> {
    let (role, content) = (message.require("role")?, message.require("content")?);
    let Ok(blocks) = content.items() else { return conversation.say(&role, read::text(&content)?) };
    let (mut texts, mut calls, mut has_results) = (Vec::new(), Vec::new(), false);
    for node in &blocks {
        let mut block = node.fields()?;
        match (block.require("type")?.string()?.as_str(), role.string()?.as_str()) {
            ("tool_use", "assistant") => calls.push(block),
            ("tool_result", "user") => {
                has_results = true;
                conversation.result(&block.require("tool_use_id")?, result(block)?)?;
            }
            (kind @ ("tool_use" | "tool_result"), _) => {
                return Err(node.refuse(format!("a message of this role cannot hold a {kind}")));
            }
            // Another model's thoughts are not part of the conversation.
            ("thinking" | "redacted_thinking", _) => {}
            _ => texts.push(read::text_part(node.fields()?)?),
        }
    }
    if !has_results || !texts.is_empty() {
        conversation.say(&role, texts.join("\n"))?;
    }
    calls.into_iter().try_for_each(|mut call| {
        let input = call.require("input")?;
        let arguments = input.fields().map(|_| input.raw.get().to_owned())?;
        conversation.call(&call.require("id")?, call.require("name")?.string()?, arguments)
    })
}

/// Templates have no flag for a failure, so the text says it.
fn result(mut block: Fields<'_>) -> Result<String> {
    let text = block.read("content", read::text)?.unwrap_or_default();
    let has_failed = match block.take("status") {
        Some(status) => match status.string()?.as_str() {
            "completed" => false,
            "failed" => true,
            _ => return Err(status.expected(r#""completed" or "failed""#)),
        },
        None => block.read("is_error", Node::flag)?.unwrap_or(false),
    };
    Ok(if has_failed { format!("Error: {text}") } else { text })
}
