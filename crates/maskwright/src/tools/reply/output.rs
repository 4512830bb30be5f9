//! What a reply holds, whole and as a stream of events.

use crate::cfg::tags::Value;
use crate::tools::tool::INPUT_KEY;

/// A reply, read back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// The text of the reasoning section; empty if there was none.
    pub reasoning: String,
    /// Whether the reasoning used up its budget, so that the model had to close it. Only a parser
    /// that is fed tokens can tell.
    pub is_reasoning_cut: bool,
    /// The answer, or the text before the calls.
    pub content: String,
    /// The calls that were written to their end.
    pub calls: Vec<ToolCall>,
    /// A call that the reply broke off in. Its arguments may not be JSON: never act on it.
    pub unfinished_call: Option<ToolCall>,
    /// Whether the reply is whole.
    pub end: ReplyEnd,
}

/// One call to a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The text of a JSON object, however the family writes its arguments.
    pub arguments: String,
}

impl ToolCall {
    /// The text given to a custom tool: the string argument named `input`.
    pub fn input(&self) -> Option<String> {
        Value::parse(&self.arguments).ok()?.fields().ok()?.string(INPUT_KEY).ok()?
    }
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplyEnd {
    /// Where a reply may end. Free text may end anywhere, so only the host knows if it was cut.
    Complete,
    /// Inside reasoning, a call, a marker or a JSON answer, or before a required call.
    #[default]
    CutOff,
    /// At text that the constraint would have refused. The rest was not read.
    Malformed,
}

/// The next part of a reply. No text in it is empty or splits a character.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplyEvent {
    /// More of the reasoning.
    Reasoning(String),
    /// More of the content.
    Content(String),
    /// A call begins.
    CallStarted {
        /// Counts the reply's calls from 0.
        index: usize,
        /// The tool's name.
        name: String,
    },
    /// More of a call's arguments. The pieces add up to a JSON object.
    Arguments {
        /// Which call.
        index: usize,
        /// The next piece.
        json: String,
    },
    /// A call is whole.
    CallEnded {
        /// Which call.
        index: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    Reasoning,
    Content,
    Arguments,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Output {
    pub(super) reply: Reply,
    pub(super) events: Vec<ReplyEvent>,
}

impl Output {
    pub(super) fn write(&mut self, channel: Channel, text: &str) {
        if text.is_empty() {
            return;
        }
        let Reply { reasoning, content, calls, unfinished_call, .. } = &mut self.reply;
        let (whole, event) = match (channel, unfinished_call) {
            (Channel::Reasoning, _) => (reasoning, ReplyEvent::Reasoning(text.into())),
            (Channel::Arguments, Some(call)) => (
                &mut call.arguments,
                ReplyEvent::Arguments { index: calls.len(), json: text.into() },
            ),
            _ => (content, ReplyEvent::Content(text.into())),
        };
        whole.push_str(text);
        self.events.push(event);
    }

    pub(super) fn start_call(&mut self, name: &str) {
        let index = self.reply.calls.len();
        self.reply.unfinished_call = Some(ToolCall { name: name.into(), arguments: String::new() });
        self.events.push(ReplyEvent::CallStarted { index, name: name.into() });
    }

    pub(super) fn end_call(&mut self) {
        self.events.push(ReplyEvent::CallEnded { index: self.reply.calls.len() });
        self.reply.calls.extend(self.reply.unfinished_call.take());
    }
}
