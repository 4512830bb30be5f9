//! Turns a conversation into tokens, such that only the template can write special ones.

use std::collections::HashSet;
use std::sync::Arc;

use maskwright::{TokenId, ToolChoice, ToolRequest};
use minijinja::Value;
use minijinja::value::ValueKind;
use tokenizers::{EncodeOptions, Tokenizer};

use crate::error::ModelError;
use crate::template::{ChatTemplate, Message};
use crate::{json, tools};

pub(crate) struct ChatEncoder {
    pub(crate) template: ChatTemplate,
    tokenizer: Arc<Tokenizer>,
    /// The added tokens that give a conversation its structure, such as `<|im_end|>`.
    markers: Vec<String>,
}

impl ChatEncoder {
    pub(crate) fn new(template: ChatTemplate, tokenizer: Arc<Tokenizer>) -> Self {
        // Qwen does not flag `<tool_call>` as special, so the flag is not enough to go by.
        let added = tokenizer.get_added_vocabulary().get_added_tokens_decoder();
        let markers = added.map(|(_, token)| token.content).filter(|name| !name.trim().is_empty());
        Self { template, markers: markers.collect(), tokenizer }
    }

    /// Gives the tools to the template or, if it would ignore them, to the system message.
    pub(crate) fn encode_with_tools(
        &self,
        messages: &[Message],
        request: &ToolRequest,
    ) -> Result<Vec<TokenId>, ModelError> {
        let tools = tools::definitions(request)?;
        let with_tools = self.encode(messages, &tools)?;
        let may_call = !tools.is_empty() && request.choice != ToolChoice::None;
        if may_call && with_tools == self.encode(messages, &[])? {
            return self.encode(&tools::introduce(request, messages)?, &[]);
        }
        Ok(with_tools)
    }

    /// Puts a seam inside every marker that a message or tool spells, and encodes the text between
    /// seams piece by piece, so that the tokenizer never sees such a marker whole.
    pub(crate) fn encode(
        &self,
        messages: &[Message],
        tools: &[Value],
    ) -> Result<Vec<TokenId>, ModelError> {
        let tools = Value::from(tools.to_vec());
        let tools_text = json::write(&tools, None).map_err(ModelError::prompt)?;
        let seam = unused_character(messages.iter().map(|it| &it.content).chain([&tools_text]))?;
        let messages: Vec<Message> = messages
            .iter()
            .map(|message| Message {
                content: self.split_markers(&message.content, seam),
                ..*message
            })
            .collect();
        let mut tokens = Vec::new();
        for piece in self.template.render(&messages, self.split_within(&tools, seam))?.split(seam) {
            tokens.extend(encode_text(&self.tokenizer, piece)?);
        }
        Ok(tokens)
    }

    fn split_markers(&self, text: &str, seam: char) -> String {
        let mut split = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            split.push(character);
            if self.markers.iter().any(|marker| text[at..].starts_with(marker)) {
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

fn unused_character<'t>(texts: impl Iterator<Item = &'t String>) -> Result<char, ModelError> {
    let used: HashSet<char> = texts.flat_map(|text| text.chars()).collect();
    let mut private_use = '\u{f0000}'..=char::MAX;
    private_use
        .find(|character| !used.contains(character))
        .ok_or_else(|| ModelError::prompt("the messages hold every private-use character"))
}
