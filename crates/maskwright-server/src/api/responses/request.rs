//! Reads a request for a response.

use maskwright_model::Message;
use serde_json::json;

use crate::api::Result;
use crate::api::read::tools::{self, SchemaKey};
use crate::api::read::{self, Conversation, Fields, Node, format, parameters};
use crate::engine::{Profile, Request};
use crate::error::ApiError;

const STATELESS: &str = "nothing is stored, so send the whole conversation as `input`";

pub(super) fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<Request> {
    take_inert(body)?;
    let mut conversation = Conversation::default();
    conversation.instruct(body.read("instructions", Node::string)?.unwrap_or_default())?;

    let mut text = body.nested("text")?;
    let own_format = format::standard(text.take("format"), &mut conversation)?;
    text.allow_only(&[("verbosity", json!("medium"))])?;
    text.finish()?;
    let (format, options) = format::structured_or(own_format, body)?;

    match body.require("input")? {
        input if input.is_string() => conversation.push(Message::User(input.string()?))?,
        input => conversation.read_turns(&input, item)?,
    }
    Ok(Request {
        messages: conversation.finish()?,
        format,
        options,
        tools: tools::read(body, profile, SchemaKey::Parameters)?,
        sampling: parameters::sampling(body)?,
        max_tokens: parameters::max_tokens(body, "max_output_tokens")?,
        limit_yields: false,
        thinking_budget: parameters::thinking_budget(body)?,
        stops: parameters::stops(body, "stop")?,
    })
}

fn take_inert(body: &mut Fields<'_>) -> Result<()> {
    parameters::inert_for_openai(body)?;
    body.ignore(&["storage_routing", "stream_options"]);
    body.forbid("previous_response_id", STATELESS)?;
    body.forbid("conversation", STATELESS)?;
    body.allow_only(&[("background", json!(false)), ("truncation", json!("disabled"))])?;

    // The other extras belong to items that are never written here.
    for extra in body.read("include", Node::items)?.unwrap_or_default() {
        if extra.string()? == "message.output_text.logprobs" {
            return Err(extra.refuse("logprobs are not supported"));
        }
    }
    let mut reasoning = body.nested("reasoning")?;
    reasoning.ignore(&["summary", "generate_summary", "context"]);
    reasoning.allow_only(&[("effort", json!("none")), ("mode", json!("standard"))])?;
    reasoning.finish()
}

/// Clients send items back whole, with what their SDK added, so other fields are passed over.
fn item(conversation: &mut Conversation, mut item: Fields<'_>) -> Result<()> {
    let kind = item.read("type", Node::string)?;
    let arguments = match kind.as_deref().unwrap_or("message") {
        "function_call" => read::arguments(&item.require("arguments")?)?,
        "custom_tool_call" => read::custom_arguments(&item.require("input")?)?,
        "function_call_output" | "custom_tool_call_output" => {
            let id = item.require("call_id")?;
            return conversation.result(&id, read::text(&item.require("output")?)?);
        }
        "message" => {
            let role = item.require("role")?;
            return conversation.say(&role, read::text(&item.require("content")?)?);
        }
        // Another model's thoughts are not part of the conversation.
        "reasoning" => return Ok(()),
        other => {
            let remedy = if other == "item_reference" { STATELESS } else { "leave it out" };
            let reason = format!("{other:?} is not supported; {remedy}");
            return Err(ApiError::invalid(item.pointer_to("type"), reason));
        }
    };
    conversation.call(&item.require("call_id")?, item.require("name")?.string()?, arguments)
}
