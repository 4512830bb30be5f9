//! Turns a conversation into tokens, such that only the template can write special ones.

use std::collections::HashSet;

use maskwright::TokenId;
use tokenizers::{EncodeOptions, Tokenizer};

use crate::error::ModelError;
use crate::template::{ChatTemplate, Message};

pub(crate) struct ChatEncoder {
    template: ChatTemplate,
    tokenizer: Tokenizer,
    /// The added tokens that give a conversation its structure, such as `<|im_end|>`.
    markers: Vec<String>,
}

impl ChatEncoder {
    pub(crate) fn new(template: ChatTemplate, tokenizer: Tokenizer) -> Self {
        // Qwen does not flag `<tool_call>` as special, so the flag is not enough to go by.
        let added = tokenizer.get_added_vocabulary().get_added_tokens_decoder();
        let markers = added.map(|(_, token)| token.content).filter(|name| !name.trim().is_empty());
        Self { template, markers: markers.collect(), tokenizer }
    }

    /// Puts a seam inside every marker that a message spells, and encodes the text between seams
    /// piece by piece, so that the tokenizer never sees such a marker whole.
    pub(crate) fn encode(&self, messages: &[Message]) -> Result<Vec<TokenId>, ModelError> {
        let seam = unused_character(messages)?;
        let messages: Vec<Message> = messages
            .iter()
            .map(|message| Message {
                content: self.split_markers(&message.content, seam),
                ..*message
            })
            .collect();
        // The template writes the opening token itself.
        let options = EncodeOptions::no_specials().without_padding().without_truncation();
        let mut tokens = Vec::new();
        for piece in self.template.render(&messages)?.split(seam) {
            let encoded =
                self.tokenizer.encode(piece, &options).wait().map_err(ModelError::prompt)?;
            tokens.extend(encoded.iter().flat_map(|encoding| encoding.ids()).copied().map(TokenId));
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
}

fn unused_character(messages: &[Message]) -> Result<char, ModelError> {
    let used: HashSet<char> = messages.iter().flat_map(|message| message.content.chars()).collect();
    let mut private_use = '\u{f0000}'..=char::MAX;
    private_use
        .find(|character| !used.contains(character))
        .ok_or_else(|| ModelError::prompt("the messages hold every private-use character"))
}
