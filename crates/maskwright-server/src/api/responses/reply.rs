//! Writes a response, whole or as events.

use serde_json::{Value, json};

use super::request;
use crate::api::read::Fields;
use crate::api::vendor::openai_error;
use crate::api::write::{Frame, Json, extended, to_json};
use crate::api::{Api, Result};
use crate::engine::{Event, Kind, Part, Profile, Reply, Request, Status, Stop};
use crate::error::ApiError;

pub struct Responses {
    /// The parameters that a response repeats.
    echo: Vec<(&'static str, Json)>,
    frames_sent: usize,
}

impl Api for Responses {
    fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<(Request, Self)> {
        let defaults = [
            ("instructions", json!(null)),
            ("max_output_tokens", json!(null)),
            ("metadata", json!({})),
            ("parallel_tool_calls", json!(true)),
            ("text", json!({"format": {"type": "text"}})),
            ("tool_choice", json!("auto")),
            ("tools", json!([])),
        ];
        let mut echo = Vec::from(defaults.map(|(key, default)| {
            (key, body.peek(key).map_or_else(|| to_json(default), |given| given.raw.to_owned()))
        }));
        let request = request::read(body, profile)?;
        echo.push(("temperature", to_json(request.sampling.temperature)));
        echo.push(("top_p", to_json(request.sampling.top_p)));
        Ok((request, Self { echo, frames_sent: 0 }))
    }

    fn whole(&self, reply: &Reply) -> Json {
        self.response(reply, None)
    }

    fn frames(&mut self, event: &Event, reply: &Reply) -> Vec<Frame> {
        match event {
            Event::Start => {
                vec![
                    self.snapshot("created", reply, None),
                    self.snapshot("in_progress", reply, None),
                ]
            }
            Event::Open(_) => self.opening(reply),
            Event::Delta(text) => vec![self.text_frame(reply, "delta", text)],
            Event::Close(_) => self.closing(reply),
            Event::End(..) => vec![self.snapshot(status(reply, None), reply, None)],
            Event::Failed(error) => {
                let told = self.frame("error", openai_error(error), None);
                vec![told, self.snapshot("failed", reply, Some(error))]
            }
        }
    }
}

impl Responses {
    fn response(&self, reply: &Reply, error: Option<&ApiError>) -> Json {
        let is_cut = reply.stop == Some(Stop::Length);
        let response = json!({
            "id": format!("resp_{}", reply.id), "object": "response", "created_at": reply.created,
            "model": reply.model, "status": status(reply, error), "store": false,
            "error": error.map(|it| json!({"code": "server_error", "message": it.to_string()})),
            "incomplete_details": is_cut.then(|| json!({"reason": "max_output_tokens"})),
            "output": Vec::from_iter(reply.parts.iter().map(item)),
            "usage": reply.stop.is_some().then(|| usage(reply)),
        });
        extended(response, self.echo.clone())
    }

    fn frame(
        &mut self,
        name: &str,
        mut fields: Value,
        member: Option<(&'static str, Json)>,
    ) -> Frame {
        fields["sequence_number"] = self.frames_sent.into();
        self.frames_sent += 1;
        Frame::typed_with(name, fields, member)
    }

    fn snapshot(&mut self, stage: &str, reply: &Reply, error: Option<&ApiError>) -> Frame {
        let response = ("response", self.response(reply, error));
        self.frame(&format!("response.{stage}"), json!({}), Some(response))
    }

    fn opening(&mut self, reply: &Reply) -> Vec<Frame> {
        let (index, part) = reply.current();
        let mut fields = json!({"output_index": index, "item": item(part)});
        // An item starts empty, and gets its one content part from the next event.
        if content(part).is_some() {
            fields["item"]["content"] = json!([]);
        }
        let added = self.frame("response.output_item.added", fields, None);
        [added].into_iter().chain(self.content_frame(reply, "added")).collect()
    }

    fn closing(&mut self, reply: &Reply) -> Vec<Frame> {
        let (index, part) = reply.current();
        let mut frames = vec![self.text_frame(reply, "done", &part.text)];
        frames.extend(self.content_frame(reply, "done"));
        let fields = json!({"output_index": index, "item": item(part)});
        frames.push(self.frame("response.output_item.done", fields, None));
        frames
    }

    fn content_frame(&mut self, reply: &Reply, stage: &str) -> Option<Frame> {
        let (index, part) = reply.current();
        content(part).map(|content| {
            let fields = json!({
                "item_id": item_id(part), "output_index": index, "content_index": 0,
                "part": content,
            });
            self.frame(&format!("response.content_part.{stage}"), fields, None)
        })
    }

    /// A piece of the current part's text at the stage `delta`, and all of it at `done`.
    fn text_frame(&mut self, reply: &Reply, stage: &str, text: &str) -> Frame {
        let (index, part) = reply.current();
        let (subject, key, mut fields) = match part.kind {
            Kind::Reasoning => ("reasoning_text", "text", json!({"content_index": 0})),
            Kind::Text => ("output_text", "text", json!({"content_index": 0, "logprobs": []})),
            Kind::Function(_) => ("function_call_arguments", "arguments", json!({})),
            Kind::Custom(_) => ("custom_tool_call_input", "input", json!({})),
        };
        fields["item_id"] = item_id(part).into();
        fields["output_index"] = index.into();
        fields[if stage == "done" { key } else { stage }] = text.into();
        self.frame(&format!("response.{subject}.{stage}"), fields, None)
    }
}

fn status(reply: &Reply, error: Option<&ApiError>) -> &'static str {
    match reply.stop {
        _ if error.is_some() => "failed",
        None => "in_progress",
        Some(Stop::Length) => "incomplete",
        Some(_) => "completed",
    }
}

fn item_id(Part { id, kind, .. }: &Part) -> String {
    match kind {
        Kind::Reasoning => format!("rs_{id}"),
        Kind::Text => format!("msg_{id}"),
        Kind::Function(_) => format!("fc_{id}"),
        Kind::Custom(_) => format!("ctc_{id}"),
    }
}

fn item(part: &Part) -> Value {
    let (call_id, text) = (format!("call_{}", part.id), &part.text);
    let mut item = match &part.kind {
        Kind::Reasoning => json!({"type": "reasoning", "summary": [], "content": [content(part)]}),
        Kind::Text => {
            json!({"type": "message", "role": "assistant", "content": [content(part)]})
        }
        Kind::Function(name) => {
            json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": text})
        }
        Kind::Custom(name) => {
            json!({"type": "custom_tool_call", "call_id": call_id, "name": name, "input": text})
        }
    };
    item["id"] = item_id(part).into();
    item["status"] = json!(match part.status {
        Status::InProgress => "in_progress",
        Status::Complete => "completed",
        Status::Incomplete => "incomplete",
    });
    item
}

/// An item's one content part. Calls have none.
fn content(Part { kind, text, .. }: &Part) -> Option<Value> {
    match kind {
        Kind::Reasoning => Some(json!({"type": "reasoning_text", "text": text})),
        Kind::Text => {
            Some(json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []}))
        }
        Kind::Function(_) | Kind::Custom(_) => None,
    }
}

fn usage(Reply { usage, reasoning_tokens, .. }: &Reply) -> Value {
    json!({
        "input_tokens": usage.prompt_tokens, "output_tokens": usage.reply_tokens,
        "total_tokens": usage.prompt_tokens + usage.reply_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": reasoning_tokens},
    })
}
