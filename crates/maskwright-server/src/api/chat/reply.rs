//! Writes a chat completion, whole or in chunks.

use serde_json::{Value, json};

use super::request;
use crate::api::read::{Fields, Node};
use crate::api::write::{Frame, Json, to_json};
use crate::api::{Api, Result, Vendor};
use crate::engine::{Event, Kind, Part, Profile, Reply, Request, Status, Stop};

pub struct Chat {
    streams_usage: bool,
}

impl Api for Chat {
    fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<(Request, Self)> {
        let mut options = body.nested("stream_options")?;
        let streams_usage = options.read("include_usage", Node::flag)?.unwrap_or(false);
        options.ignore(&["include_obfuscation"]);
        options.finish()?;
        Ok((request::read(body, profile)?, Self { streams_usage }))
    }

    fn whole(&self, reply: &Reply) -> Json {
        let text = |kind| reply.parts.iter().find(|part| part.kind == kind).map(|part| &part.text);
        let mut message =
            json!({"role": "assistant", "content": text(Kind::Text), "refusal": null});
        if let Some(reasoning) = text(Kind::Reasoning) {
            message["reasoning"] = reasoning.as_str().into();
        }
        if reply.is_reasoning_cut() {
            message["reasoning_cut"] = true.into();
        }
        let calls = Vec::from_iter(reply.parts.iter().filter_map(call));
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        let choices = [choice(reply, "message", message)];
        to_json(envelope(reply, "chat.completion", &choices, usage(reply)))
    }

    fn frames(&mut self, event: &Event, reply: &Reply) -> Vec<Frame> {
        let chunk = |choices: &[Value], usage| {
            Frame::unnamed(envelope(reply, "chat.completion.chunk", choices, usage))
        };
        let delta = |delta| chunk(&[choice(reply, "delta", delta)], Value::Null);
        let call_delta = |mut call: Value| {
            let calls = reply
                .parts
                .iter()
                .filter(|part| !matches!(part.kind, Kind::Reasoning | Kind::Text))
                .count();
            call["index"] = (calls - 1).into();
            delta(json!({"tool_calls": [call]}))
        };
        match event {
            Event::Start => vec![delta(json!({"role": "assistant", "content": null}))],
            Event::Open(Kind::Reasoning) => Vec::new(),
            Event::Open(_) => {
                vec![
                    call(reply.current().1)
                        .map_or_else(|| delta(json!({"content": ""})), call_delta),
                ]
            }
            Event::Delta(text) => vec![match reply.current().1.kind {
                Kind::Reasoning => delta(json!({"reasoning": text})),
                Kind::Text => delta(json!({"content": text})),
                Kind::Function(_) => call_delta(json!({"function": {"arguments": text}})),
                Kind::Custom(_) => call_delta(json!({"custom": {"input": text}})),
            }],
            Event::Close(Status::Incomplete) if reply.current().1.kind == Kind::Reasoning => {
                vec![delta(json!({"reasoning_cut": true}))]
            }
            Event::Close(_) => Vec::new(),
            Event::End(..) => {
                let usage = self.streams_usage.then(|| chunk(&[], usage(reply)));
                [delta(json!({}))]
                    .into_iter()
                    .chain(usage)
                    .chain([Frame::unnamed("[DONE]")])
                    .collect()
            }
            Event::Failed(error) => vec![Frame::unnamed(Vendor::OpenAi.error(error))],
        }
    }
}

fn envelope(reply: &Reply, object: &str, choices: &[Value], usage: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", reply.id), "object": object, "created": reply.created,
        "model": reply.model, "choices": choices, "usage": usage,
    })
}

fn choice(reply: &Reply, key: &str, content: Value) -> Value {
    let finish_reason = reply.stop.as_ref().map(|stop| match stop {
        Stop::Answered | Stop::Sequence(_) => "stop",
        Stop::Called => "tool_calls",
        Stop::Length => "length",
    });
    json!({"index": 0, key: content, "logprobs": null, "finish_reason": finish_reason})
}

/// `None` for text and reasoning.
fn call(Part { id, kind, text, .. }: &Part) -> Option<Value> {
    let (kind, tool) = match kind {
        Kind::Reasoning | Kind::Text => return None,
        Kind::Function(name) => ("function", json!({"name": name, "arguments": text})),
        Kind::Custom(name) => ("custom", json!({"name": name, "input": text})),
    };
    Some(json!({"id": format!("call_{id}"), "type": kind, kind: tool}))
}

fn usage(Reply { usage, reasoning_tokens, .. }: &Reply) -> Value {
    json!({
        "prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.reply_tokens,
        "total_tokens": usage.prompt_tokens + usage.reply_tokens,
        "completion_tokens_details": {"reasoning_tokens": reasoning_tokens},
    })
}
