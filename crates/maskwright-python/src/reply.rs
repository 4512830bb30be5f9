//! Reads a reply back, into the dataclasses of `maskwright._records`.

use maskwright::{Reply, ReplyEnd, ReplyEvent, ToolCall};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::arguments::{Many, Token};
use crate::errors::{Result, unbound};
use crate::interpreter::guarded;

type Object<'py> = Bound<'py, PyAny>;

/// Reads one reply into reasoning, content and calls, whole or as it arrives.
///
/// `Compiler.reply_parser` makes one. It checks the reply's frame. That JSON arguments meet their
/// schema is the constraint's work, while those in another style must meet it to be read.
/// Only `push` and `push_text` change it.
#[pyclass(module = "maskwright")]
pub(crate) struct ReplyParser(pub(crate) maskwright::ReplyParser);

#[pymethods]
impl ReplyParser {
    /// Reads the next token, and returns the events that are now certain.
    ///
    /// Give it the stop token too, since some families end a call with one.
    fn push<'py>(&mut self, py: Python<'py>, token: Token) -> Result<Vec<Object<'py>>> {
        Ok(events(py, guarded(|| Ok(self.0.push(token.0)))?)?)
    }

    /// As `push`, for text in which special tokens are spelled out.
    ///
    /// Leave out the stop token, unless it is one of the family's markers.
    fn push_text<'py>(&mut self, py: Python<'py>, text: &str) -> Result<Vec<Object<'py>>> {
        Ok(events(py, guarded(|| Ok(self.0.push_text(text)))?)?)
    }

    /// The events that were held back, and the whole `Reply`, if it ends here.
    fn finish<'py>(&self, py: Python<'py>) -> Result<(Vec<Object<'py>>, Object<'py>)> {
        let (last_events, whole) = guarded(|| Ok(self.0.clone().finish()))?;
        Ok((events(py, last_events)?, reply(py, &whole)?))
    }

    /// Reads a whole reply from its tokens.
    fn parse<'py>(&self, py: Python<'py>, tokens: Many<Token>) -> Result<Object<'py>> {
        Ok(reply(py, &guarded(|| Ok(self.0.clone().parse(tokens.ids())))?)?)
    }

    /// Reads a whole reply from its text, as `push_text` takes it.
    fn parse_text<'py>(&self, py: Python<'py>, text: &str) -> Result<Object<'py>> {
        Ok(reply(py, &guarded(|| Ok(self.0.clone().parse_text(text)))?)?)
    }

    /// An independent parser at the same place. `copy.copy` does the same.
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Object<'_>) -> Self {
        self.clone()
    }
}

/// An instance of one of the dataclasses.
pub(crate) fn record<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import("maskwright._records")?.call_method1(class, fields)
}

fn events(py: Python<'_>, events: Vec<ReplyEvent>) -> PyResult<Vec<Object<'_>>> {
    let event = |event| match event {
        ReplyEvent::Reasoning(text) => record(py, "Reasoning", (text,)),
        ReplyEvent::Content(text) => record(py, "Content", (text,)),
        ReplyEvent::CallStarted { index, name } => record(py, "CallStarted", (index, name)),
        ReplyEvent::Arguments { index, json } => record(py, "Arguments", (index, json)),
        ReplyEvent::CallEnded { index } => record(py, "CallEnded", (index,)),
        other => Err(unbound(other)),
    };
    events.into_iter().map(event).collect()
}

fn reply<'py>(py: Python<'py>, reply: &Reply) -> PyResult<Object<'py>> {
    let call =
        |call: &ToolCall| record(py, "ToolCall", (&call.name, &call.arguments, call.input()));
    let calls = reply.calls.iter().map(call).collect::<PyResult<Vec<_>>>()?;
    let unfinished_call = reply.unfinished_call.as_ref().map(call).transpose()?;
    let end = match reply.end {
        ReplyEnd::Complete => "complete",
        ReplyEnd::CutOff => "cut_off",
        ReplyEnd::Malformed => "malformed",
        other => return Err(unbound(other)),
    };
    record(
        py,
        "Reply",
        (&reply.reasoning, &reply.content, calls, unfinished_call, end, reply.is_reasoning_cut),
    )
}
