//! Reads a request for a chat completion.

use serde_json::json;

use crate::api::Result;
use crate::api::read::tools::{self, SchemaKey};
use crate::api::read::{self, Conversation, Fields, Node, format, parameters};
use crate::engine::{Profile, Request};

pub(super) fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<Request> {
    parameters::inert_for_openai(body)?;
    // A prediction only makes a reply come sooner.
    body.ignore(&["prediction"]);
    body.forbid("functions", "use `tools`")?;
    body.allow_only(&[
        ("n", json!(1)),
        ("logprobs", json!(false)),
        ("logit_bias", json!({})),
        ("modalities", json!(["text"])),
        ("reasoning_effort", json!("none")),
        ("verbosity", json!("medium")),
    ])?;
    let mut conversation = Conversation::default();
    let own_format = format::standard(body.take("response_format"), &mut conversation)?;
    let (format, options) = format::structured_or(own_format, body)?;
    conversation.read_turns(&body.require("messages")?, message)?;

    let older = parameters::max_tokens(body, "max_tokens")?;
    let newer = parameters::max_tokens(body, "max_completion_tokens")?;
    Ok(Request {
        messages: conversation.finish()?,
        format,
        options,
        tools: tools::read(body, profile, SchemaKey::Parameters)?,
        sampling: parameters::sampling(body)?,
        max_tokens: if newer.value.is_some() { newer } else { older },
        limit_yields: false,
        thinking_budget: parameters::thinking_budget(body)?,
        stops: parameters::stops(body, "stop")?,
    })
}

/// Clients send replies back whole, with what their SDK added, so other fields are passed over.
fn message(conversation: &mut Conversation, mut message: Fields<'_>) -> Result<()> {
    let role = message.require("role")?;
    match role.string()?.as_str() {
        "assistant" => {
            message.forbid("function_call", "use `tool_calls`")?;
            message.forbid("audio", "the model reads only text")?;
            let content = message.take("content").or_else(|| message.take("refusal"));
            conversation
                .say(&role, content.as_ref().map(read::text).transpose()?.unwrap_or_default())?;
            let calls = message.read("tool_calls", Node::items)?.unwrap_or_default();
            calls.iter().try_for_each(|node| call(conversation, node.fields()?))
        }
        "tool" => {
            let id = message.require("tool_call_id")?;
            conversation.result(&id, read::text(&message.require("content")?)?)
        }
        speaker => {
            let text = read::text(&message.require("content")?)?;
            // Templates have no place for the name that tells one user from another.
            match message.read("name", Node::string)?.filter(|_| speaker == "user") {
                Some(name) => conversation.say(&role, format!("{name}: {text}")),
                None => conversation.say(&role, text),
            }
        }
    }
}

fn call(conversation: &mut Conversation, mut call: Fields<'_>) -> Result<()> {
    let (mut tool, arguments);
    if let Some(custom) = call.take("custom") {
        tool = custom.fields()?;
        arguments = read::custom_arguments(&tool.require("input")?)?;
    } else {
        tool = call.require("function")?.fields()?;
        arguments = read::arguments(&tool.require("arguments")?)?;
    }
    conversation.call(&call.require("id")?, tool.require("name")?.string()?, arguments)
}
