//! Builds the conversation, and matches each tool result to its call by id.

use std::collections::HashMap;

use maskwright_model::{Call, Message};
use serde_json::json;

use super::json::{Fields, Node};
use crate::api::Result;
use crate::error::ApiError;

#[derive(Default)]
pub struct Conversation {
    messages: Vec<Message>,
    /// The calls of the last assistant turn, until all have their results.
    open: Vec<OpenCall>,
    /// For those without one, by id, the index in `open`.
    unanswered: HashMap<String, usize>,
}

struct OpenCall {
    id: String,
    name: String,
    pointer: String,
    result: String,
}

impl Conversation {
    /// Adds a message by the name of its role. Many templates take only one system message, so
    /// those that follow each other are joined.
    pub fn say(&mut self, role: &Node<'_>, text: String) -> Result<()> {
        let message = match role.string()?.as_str() {
            "system" | "developer" => return self.instruct(text),
            "user" => Message::User(text),
            "assistant" => return self.answer(text),
            other => return Err(role.refuse(format!("the role {other:?} is not supported"))),
        };
        self.push(message)
    }

    pub fn instruct(&mut self, text: String) -> Result<()> {
        match self.messages.last_mut() {
            _ if text.is_empty() => {}
            Some(Message::System(earlier)) => *earlier += &format!("\n\n{text}"),
            _ => self.push(Message::System(text))?,
        }
        Ok(())
    }

    /// Text between calls and their results is part of the turn that made them.
    fn answer(&mut self, text: String) -> Result<()> {
        match self.messages.last_mut() {
            Some(Message::Assistant { text: earlier, .. }) if !self.open.is_empty() => {
                if !earlier.is_empty() && !text.is_empty() {
                    earlier.push('\n');
                }
                earlier.push_str(&text);
                Ok(())
            }
            _ => self.push(Message::assistant(text)),
        }
    }

    pub fn push(&mut self, message: Message) -> Result<()> {
        self.check_answered()?;
        self.messages.push(message);
        Ok(())
    }

    /// Adds a call to the assistant's turn, or starts a turn with it.
    pub fn call(&mut self, id_node: &Node<'_>, name: String, arguments: String) -> Result<()> {
        let id = id_node.string()?;
        if self.unanswered.insert(id.clone(), self.open.len()).is_some() {
            return Err(id_node.refuse(format!("two calls have the id {id:?}")));
        }
        let call = Call { id: id.clone(), name: name.clone(), arguments };
        self.open.push(OpenCall {
            id,
            name,
            pointer: id_node.pointer.clone(),
            result: String::new(),
        });
        match self.messages.last_mut() {
            Some(Message::Assistant { calls, .. }) => calls.push(call),
            _ => self.messages.push(Message::Assistant { text: String::new(), calls: vec![call] }),
        }
        Ok(())
    }

    /// Results may come in any order. The model reads them in the order of its calls.
    pub fn result(&mut self, id_node: &Node<'_>, text: String) -> Result<()> {
        let id = id_node.string()?;
        let index = self.unanswered.remove(&id).ok_or_else(|| {
            id_node.refuse(format!(
                "unknown id {id:?}: no call in the assistant's last turn has it and awaits a result"
            ))
        })?;
        self.open[index].result = text;
        if self.unanswered.is_empty() {
            let message =
                |OpenCall { id, name, result, .. }| Message::ToolResult { id, name, text: result };
            self.messages.extend(self.open.drain(..).map(message));
        }
        Ok(())
    }

    /// Reads each of an array of turns, of which there must be one.
    pub fn read_turns(
        &mut self,
        turns: &Node<'_>,
        read: impl Fn(&mut Self, Fields<'_>) -> Result<()>,
    ) -> Result<()> {
        let items = turns.items()?;
        if items.is_empty() {
            return Err(turns.expected("at least one message"));
        }
        items.iter().try_for_each(|item| read(self, item.fields()?))
    }

    pub fn finish(self) -> Result<Vec<Message>> {
        self.check_answered().map(|()| self.messages)
    }

    fn check_answered(&self) -> Result<()> {
        let Some(&first) = self.unanswered.values().min() else { return Ok(()) };
        let OpenCall { id, pointer, .. } = &self.open[first];
        let reason = format!("the result of the call {id:?} is missing; it must come next");
        Err(ApiError::invalid(pointer, reason))
    }
}

/// Content: a string, or an array of parts that are all text.
pub fn text(content: &Node<'_>) -> Result<String> {
    if content.is_string() {
        return content.string();
    }
    let parts = content.items().map_err(|_| content.expected("a string or an array of parts"))?;
    let texts = parts.iter().map(|part| text_part(part.fields()?));
    Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
}

pub fn text_part(mut part: Fields<'_>) -> Result<String> {
    let kind = part.require("type")?;
    match kind.string()?.as_str() {
        "text" | "input_text" | "output_text" => part.require("text")?.string(),
        "refusal" => part.require("refusal")?.string(),
        other => Err(kind.refuse(format!("{other:?} is not supported; the model reads only text"))),
    }
}

/// OpenAI's arguments: a string that holds a JSON object. Some servers write none as no text.
pub fn arguments(node: &Node<'_>) -> Result<String> {
    let json = node.string()?;
    match Node::parse(json.as_bytes()).and_then(|parsed| parsed.fields()) {
        Ok(_) => Ok(json.clone()),
        Err(_) if json.is_empty() => Ok("{}".into()),
        Err(_) => Err(node.expected("a string that holds a JSON object")),
    }
}

/// The model calls a custom tool as a function with one parameter.
pub fn custom_arguments(input: &Node<'_>) -> Result<String> {
    Ok(json!({"input": input.string()?}).to_string())
}
