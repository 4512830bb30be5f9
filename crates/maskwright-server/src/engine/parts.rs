//! Turns what the model wrote into events, one part after another.

use maskwright::{ReplyEvent, Tool};
use serde::Deserialize;

use super::reply::{Event, Kind, Status, Stop};
use super::stops::Stops;
use crate::error::ApiError;

/// A part is closed only when the next begins or the reply ends, since only then is it known
/// whether the limit touched it.
pub(super) struct Parts {
    pub(super) events: Vec<Event>,
    /// Whether the limit has cut the reply off or overridden the model.
    pub(super) is_cut: bool,
    /// Whether the reasoning used up its own budget.
    pub(super) is_reasoning_cut: bool,
    custom_tools: Vec<String>,
    text_is_json: bool,
    stops: Stops,
    open: Option<Kind>,
    /// The open call's arguments so far.
    arguments: String,
}

#[derive(Deserialize)]
struct CustomArguments {
    input: String,
}

impl Parts {
    pub(super) fn new(tools: &[Tool], text_is_json: bool, stops: Vec<String>) -> Self {
        let custom = tools.iter().filter(|tool| tool.custom_input().is_some());
        Self {
            events: Vec::new(),
            is_cut: false,
            is_reasoning_cut: false,
            custom_tools: custom.map(|tool| tool.name().into()).collect(),
            text_is_json,
            stops: Stops::new(stops),
            open: None,
            arguments: String::new(),
        }
    }

    pub(super) fn has_met_stop(&self) -> bool {
        self.stops.found.is_some()
    }

    pub(super) fn push(&mut self, event: ReplyEvent) -> Result<(), ApiError> {
        let is_custom = matches!(self.open, Some(Kind::Custom(_)));
        match event {
            _ if self.has_met_stop() => {}
            ReplyEvent::Reasoning(text) => {
                if self.open.is_none() {
                    self.begin(Kind::Reasoning);
                }
                self.events.push(Event::Delta(text));
            }
            ReplyEvent::Content(text) => {
                let text = self.stops.push(&text);
                self.write_text(&text);
            }
            ReplyEvent::CallStarted { name, .. } => {
                self.release_text();
                self.begin(match self.custom_tools.contains(&name) {
                    true => Kind::Custom(name),
                    false => Kind::Function(name),
                });
            }
            ReplyEvent::Arguments { json, .. } => {
                let json = without_leading_space(&json, self.arguments.is_empty());
                self.arguments += json;
                if !is_custom && !json.is_empty() {
                    self.events.push(Event::Delta(json.into()));
                }
            }
            ReplyEvent::CallEnded { .. } if is_custom => {
                let CustomArguments { input } = serde_json::from_str(&self.arguments)
                    .map_err(|error| ApiError::Internal(error.to_string()))?;
                self.events.push(Event::Delta(input));
            }
            // A function's call ends with its part.
            _ => {}
        }
        Ok(())
    }

    /// Closes the last part, and says why the reply ended.
    pub(super) fn finish(&mut self) -> Stop {
        self.release_text();
        if !self.has_answered() {
            self.begin(Kind::Text);
        }
        let has_called = self.open != Some(Kind::Text);
        self.close();
        match self.stops.found.take() {
            _ if self.is_cut => Stop::Length,
            Some(sequence) => Stop::Sequence(sequence),
            None if has_called => Stop::Called,
            None => Stop::Answered,
        }
    }

    /// Whether text or a call has begun.
    fn has_answered(&self) -> bool {
        !matches!(self.open, None | Some(Kind::Reasoning))
    }

    fn release_text(&mut self) {
        let text = self.stops.release();
        self.write_text(&text);
    }

    fn write_text(&mut self, text: &str) {
        let text = without_leading_space(text, self.text_is_json && !self.has_answered());
        if text.is_empty() {
            return;
        }
        if !self.has_answered() {
            self.begin(Kind::Text);
        }
        self.events.push(Event::Delta(text.into()));
    }

    fn begin(&mut self, kind: Kind) {
        self.close();
        self.arguments.clear();
        self.open = Some(kind.clone());
        self.events.push(Event::Open(kind));
    }

    fn close(&mut self) {
        let is_cut = self.is_cut || self.is_reasoning_cut && self.open == Some(Kind::Reasoning);
        let status = if is_cut { Status::Incomplete } else { Status::Complete };
        self.events.extend(self.open.take().map(|_| Event::Close(status)));
    }
}

/// SDKs parse JSON as it streams, and fail while they have only whitespace.
fn without_leading_space(text: &str, begins_json: bool) -> &str {
    if begins_json { text.trim_start() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(parts: &mut Parts, pieces: &[&str]) {
        parts.push(ReplyEvent::CallStarted { index: 0, name: "f".into() }).unwrap();
        for &json in pieces {
            parts.push(ReplyEvent::Arguments { index: 0, json: json.into() }).unwrap();
        }
        parts.push(ReplyEvent::CallEnded { index: 0 }).unwrap();
    }

    #[test]
    fn text_comes_before_calls_and_the_limit_marks_only_what_it_touched() {
        let mut parts = Parts::new(&[], false, vec!["{}".into(), "o!".into()]);
        parts.push(ReplyEvent::Content(" So".into())).unwrap();
        call(&mut parts, &["\n", " {}"]);
        call(&mut parts, &["{", " }"]);
        parts.is_cut = true;
        assert_eq!(parts.finish(), Stop::Length);
        assert_eq!(
            format!("{:?}", parts.events),
            concat!(
                r#"[Open(Text), Delta(" S"), Delta("o"), Close(Complete), "#,
                r#"Open(Function("f")), Delta("{}"), Close(Complete), "#,
                r#"Open(Function("f")), Delta("{"), Delta(" }"), Close(Incomplete)]"#
            )
        );
    }
}
