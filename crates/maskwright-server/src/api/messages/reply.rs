//! Writes a message, whole or as events.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::request;
use crate::api::read::Fields;
use crate::api::write::{Frame, Json, extended, to_json};
use crate::api::{Api, Result, Vendor};
use crate::engine::{Event, Kind, Part, Profile, Reply, Request, Status, Stop};

pub struct Messages;

impl Api for Messages {
    fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<(Request, Self)> {
        Ok((request::read(body, profile)?, Self))
    }

    fn whole(&self, reply: &Reply) -> Json {
        let mut message = stop(reply);
        message["id"] = format!("msg_{}", reply.id).into();
        message["type"] = "message".into();
        message["role"] = "assistant".into();
        message["model"] = reply.model.as_str().into();
        message["usage"] = usage(reply);
        extended(message, [("content", to_json(Vec::from_iter(reply.parts.iter().map(block))))])
    }

    fn frames(&mut self, event: &Event, reply: &Reply) -> Vec<Frame> {
        let at = || json!({"index": reply.current().0});
        match event {
            Event::Start => {
                vec![Frame::typed_with(
                    "message_start",
                    json!({}),
                    Some(("message", self.whole(reply))),
                )]
            }
            Event::Open(_) => {
                let block = ("content_block", block(reply.current().1));
                vec![Frame::typed_with("content_block_start", at(), Some(block))]
            }
            Event::Delta(text) => {
                let (index, part) = reply.current();
                let delta = match part.kind {
                    Kind::Reasoning => json!({"type": "thinking_delta", "thinking": text}),
                    Kind::Text => json!({"type": "text_delta", "text": text}),
                    _ => json!({"type": "input_json_delta", "partial_json": text}),
                };
                vec![Frame::typed("content_block_delta", json!({"index": index, "delta": delta}))]
            }
            Event::Close(_) => vec![Frame::typed("content_block_stop", at())],
            Event::End(..) => vec![
                Frame::typed("message_delta", json!({"delta": stop(reply), "usage": usage(reply)})),
                Frame::typed("message_stop", json!({})),
            ],
            Event::Failed(error) => vec![Frame::typed("error", Vendor::Anthropic.error(error))],
        }
    }
}

/// This API has no custom tools, so every call is to a function.
fn block(Part { id, kind, text, status }: &Part) -> Json {
    let name = match kind {
        // Thinking that a client sends back is left out of the prompt, so nothing needs signing.
        Kind::Reasoning => {
            return to_json(json!({"type": "thinking", "thinking": text, "signature": ""}));
        }
        Kind::Text => return to_json(json!({"type": "text", "text": text})),
        Kind::Function(name) | Kind::Custom(name) => name,
    };
    let input = match status {
        Status::InProgress => to_json(json!({})),
        _ => RawValue::from_string(text.clone()).expect("the parser has checked a closed call"),
    };
    let call = json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name});
    extended(call, [("input", input)])
}

fn stop(reply: &Reply) -> Value {
    let (reason, sequence) = match &reply.stop {
        None => (None, None),
        Some(Stop::Answered) => (Some("end_turn"), None),
        Some(Stop::Called) => (Some("tool_use"), None),
        Some(Stop::Sequence(sequence)) => (Some("stop_sequence"), Some(sequence)),
        Some(Stop::Length) => (Some("max_tokens"), None),
    };
    let mut stop = json!({"stop_reason": reason, "stop_sequence": sequence});
    if reply.is_reasoning_cut() {
        stop["reasoning_cut"] = true.into();
    }
    stop
}

fn usage(Reply { usage, .. }: &Reply) -> Value {
    json!({"input_tokens": usage.prompt_tokens, "output_tokens": usage.reply_tokens})
}
