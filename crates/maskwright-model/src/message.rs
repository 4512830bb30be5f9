//! The turns of a conversation.

use minijinja::{Value, context};

use crate::error::ModelError;
use crate::json;

/// One turn of a conversation. Its text stays text, whatever it looks like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// Standing instructions.
    System(String),
    /// What the person or program asks.
    User(String),
    /// An earlier reply of the model.
    Assistant {
        /// The answer, or the text before the calls.
        text: String,
        /// The tools that it called.
        calls: Vec<Call>,
    },
    /// What a call returned. Few templates show ids, so give these in the order of the calls.
    ToolResult {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// The result.
        text: String,
    },
}

/// A call to a tool, in an earlier reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What its result refers to it by.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The text of a JSON object.
    pub arguments: String,
}

impl Message {
    /// Standing instructions.
    pub fn system(text: impl Into<String>) -> Self {
        Self::System(text.into())
    }

    /// A message from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(text.into())
    }

    /// An earlier reply that called no tool.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant { text: text.into(), calls: Vec::new() }
    }

    /// In the shape that chat templates expect. Some test whether `tool_calls` is there at all.
    pub(crate) fn for_template(&self) -> Result<Value, ModelError> {
        Ok(match self {
            Self::System(text) => context! { role => "system", content => text },
            Self::User(text) => context! { role => "user", content => text },
            Self::Assistant { text, calls } if calls.is_empty() => {
                context! { role => "assistant", content => text }
            }
            Self::Assistant { text, calls } => {
                let tool_calls: Value =
                    calls.iter().map(Call::for_template).collect::<Result<_, _>>()?;
                context! { role => "assistant", content => text, tool_calls }
            }
            Self::ToolResult { id, name, text } => {
                context! { role => "tool", content => text, tool_call_id => id, name }
            }
        })
    }
}

impl Call {
    fn for_template(&self) -> Result<Value, ModelError> {
        let function = called_function(&self.name, &self.arguments)?;
        Ok(context! { id => &self.id, type => "function", function })
    }
}

pub(crate) fn called_function(name: &str, arguments: &str) -> Result<Value, ModelError> {
    Ok(context! { name, arguments => json::parse(arguments).map_err(ModelError::prompt)? })
}

/// The conversation with a paragraph added to its system message.
pub fn with_instruction(messages: &[Message], instruction: &str) -> Vec<Message> {
    let (system, turns) = match messages {
        [Message::System(text), turns @ ..] => (format!("{text}\n\n{instruction}"), turns),
        turns => (instruction.to_owned(), turns),
    };
    [&[Message::System(system)], turns].concat()
}
