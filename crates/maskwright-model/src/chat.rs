//! Turns a conversation into tokens, such that only the template can write special ones.

use std::collections::HashSet;
use std::sync::Arc;

use maskwright::{Reasoning, TokenId, Tool, ToolRequest};
use minijinja::Value;
use minijinja::value::ValueKind;
use tokenizers::{EncodeOptions, Tokenizer};

use crate::error::ModelError;
use crate::message::Message;
use crate::template::ChatTemplate;
use crate::{json, plain, tools};

pub(crate) struct ChatEncoder {
    pub(crate) template: ChatTemplate,
    tokenizer: Arc<Tokenizer>,
    /// The added tokens that give a conversation its structure, such as `<|im_end|>`.
    markers: Vec<String>,
    /// Whether the template has a place for tools.
    takes_tools: bool,
}

impl ChatEncoder {
    pub(crate) fn new(template: ChatTemplate, tokenizer: Arc<Tokenizer>) -> Self {
        // Qwen does not flag `<tool_call>` as special, so the flag is not enough to go by.
        let added = tokenizer.get_added_vocabulary().get_added_tokens_decoder();
        let markers = added.map(|(_, token)| token.content).filter(|name| !name.trim().is_empty());
        let takes_tools = shows_tools(&template).unwrap_or(false);
        Self { template, markers: markers.collect(), takes_tools, tokenizer }
    }

    /// Gives tools, calls and results to the template or, if it would ignore them, to the text of
    /// the messages.
    pub(crate) fn encode(
        &self,
        messages: &[Message],
        request: Option<&ToolRequest>,
    ) -> Result<Vec<TokenId>, ModelError> {
        // Unless the constraint has room for reasoning, the template is told to turn it off.
        let thinks = request.is_some_and(|request| request.reasoning != Reasoning::Off);
        if !self.takes_tools {
            return self.encode_rendered(
                &plain::conversation(messages, request)?,
                Vec::new(),
                thinks,
            );
        }
        let tools = request.map_or(&[][..], |request| &request.tools);
        self.encode_rendered(
            messages,
            tools.iter().map(tools::definition).collect::<Result<_, _>>()?,
            thinks,
        )
    }

    /// Puts a seam inside every marker that a message or tool spells, and encodes the text between
    /// seams piece by piece, so that the tokenizer never sees such a marker whole.
    fn encode_rendered(
        &self,
        messages: &[Message],
        tools: Vec<Value>,
        thinks: bool,
    ) -> Result<Vec<TokenId>, ModelError> {
        let messages: Value =
            messages.iter().map(Message::for_template).collect::<Result<_, _>>()?;
        let tools = Value::from(tools);
        let seam = unused_character(&Value::from(vec![messages.clone(), tools.clone()]))?;
        let [messages, tools] = [messages, tools].map(|value| self.split_within(&value, seam));
        let mut tokens = Vec::new();
        for piece in self.template.render(messages, tools, thinks)?.split(seam) {
            tokens.extend(encode_text(&self.tokenizer, piece)?);
        }
        Ok(tokens)
    }

    fn split_markers(&self, text: &str, seam: char) -> String {
        let spelled = Vec::from_iter(self.markers.iter().filter(|&marker| text.contains(marker)));
        let mut split = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            split.push(character);
            if spelled.iter().any(|&marker| text[at..].starts_with(marker)) {
                split.push(seam);
            }
        }
        split
    }

    /// serde_json has bounded the depth.
    fn split_within(&self, value: &Value, seam: char) -> Value {
        let split = |part: &Value| self.split_within(part, seam);
        let parts = || value.try_iter().into_iter().flatten();
        let member = |key: Value| (split(&key), split(&value.get_item(&key).unwrap_or_default()));
        match (value.as_str(), value.kind()) {
            (Some(text), _) => self.split_markers(text, seam).into(),
            (_, ValueKind::Seq) => parts().map(|item| split(&item)).collect(),
            (_, ValueKind::Map) => Value::from_pairs(parts().map(member)),
            _ => value.clone(),
        }
    }
}

/// Adds no opening token: a template writes that itself.
pub(crate) fn encode_text(tokenizer: &Tokenizer, text: &str) -> Result<Vec<TokenId>, ModelError> {
    let options = EncodeOptions::no_specials().without_padding().without_truncation();
    let encoded = tokenizer.encode(text, &options).wait().map_err(ModelError::prompt)?;
    Ok(encoded.iter().flat_map(|encoding| encoding.ids()).copied().map(TokenId).collect())
}

/// Whether a tool makes any difference to a prompt.
fn shows_tools(template: &ChatTemplate) -> Result<bool, ModelError> {
    let messages = Value::from(vec![Message::user("Hello.").for_template()?]);
    let probe = Tool::function("probe", r#"{"type": "object", "properties": {}}"#);
    let render = |tools: Vec<Value>| template.render(messages.clone(), tools.into(), false);
    Ok(render(vec![tools::definition(&probe)?])? != render(Vec::new())?)
}

fn unused_character(value: &Value) -> Result<char, ModelError> {
    let text = json::write(value, None).map_err(ModelError::prompt)?;
    let used: HashSet<char> = text.chars().filter(|character| !character.is_ascii()).collect();
    let mut private_use = '\u{f0000}'..=char::MAX;
    private_use
        .find(|character| !used.contains(character))
        .ok_or_else(|| ModelError::prompt("the messages hold every private-use character"))
}
