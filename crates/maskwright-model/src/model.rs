//! A loaded chat model: its network, its tokenizer and its vocabulary.

use std::sync::Arc;

use maskwright::{Grammar, TokenId, ToolFamily, ToolRequest, Vocabulary, VocabularyBuilder};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::chat::{ChatEncoder, encode_text};
use crate::config::Config;
use crate::error::ModelError;
use crate::files::ModelFiles;
use crate::generation::Generation;
use crate::message::Message;
use crate::network::Network;
use crate::rotary::Frequencies;
use crate::sampler::Sampling;
use crate::template::ChatTemplate;
use crate::weights;

const TOKENIZER: &str = "tokenizer.json";

/// A Llama, Qwen2 or Qwen3 chat model. Threads can share one, each with its own [`Generation`].
pub struct ChatModel {
    network: Arc<Network>,
    encoder: ChatEncoder,
    vocabulary: Vocabulary,
    context_length: usize,
}

impl ChatModel {
    /// Loads a model. The weights come last, so that an unusable one costs no long download.
    pub fn load(files: &ModelFiles) -> Result<Self, ModelError> {
        let config = Config::load(files)?;
        let frequencies = Frequencies::new(&config.rope(), config.heads().width)?;
        let template = ChatTemplate::load(files)?;
        let json = files.text(TOKENIZER)?;
        let builder = VocabularyBuilder::from_tokenizer_json(&json).map_err(unusable)?;
        let tokenizer: Arc<Tokenizer> = Arc::new(tokenizers::from_str(&json).map_err(unusable)?);
        let (stop_tokens, shared) = (stop_tokens(files, &builder, &template)?, tokenizer.clone());
        // Forced text that cannot be encoded is left for the model to write.
        let builder = builder.encoder(move |text| encode_text(&shared, text).unwrap_or_default());
        let builder = builder.stop_tokens(stop_tokens).logits_width(config.vocab_size);
        let vocabulary = builder.build().map_err(unusable)?;
        Ok(Self {
            network: Arc::new(Network::new(&config, frequencies, &weights::load(files)?)?),
            encoder: ChatEncoder::new(template, tokenizer),
            vocabulary,
            context_length: config.max_position_embeddings,
        })
    }

    /// The model's tokens, as wide as its logits. Compile its grammars against this.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// How many tokens a prompt and its reply may have together.
    pub fn context_length(&self) -> usize {
        self.context_length
    }

    /// Lowers the [context length](Self::context_length), and so the memory that a reply can take.
    pub fn limit_context(self, tokens: usize) -> Self {
        Self { context_length: self.context_length.min(tokens), ..self }
    }

    /// The prompt for the next reply. Text in a message that spells a special token stays text.
    pub fn encode_chat(&self, messages: &[Message]) -> Result<Vec<TokenId>, ModelError> {
        self.encoder.encode(messages, None)
    }

    /// As [`Self::encode_chat`], with tools described: through the chat template if it has a
    /// place for them, and otherwise in the system message. Such a template is shown earlier calls
    /// as the `hermes` family writes them.
    pub fn encode_chat_with_tools(
        &self,
        messages: &[Message],
        request: &ToolRequest,
    ) -> Result<Vec<TokenId>, ModelError> {
        self.encoder.encode(messages, Some(request))
    }

    /// How the model writes tool calls, if its chat template makes that plain.
    pub fn tool_family(&self) -> Option<ToolFamily> {
        self.encoder.template.tool_family.clone()
    }

    /// Lets the reply to `request` begin with at most `budget` tokens of reasoning. The chat template
    /// decides whether the prompt opens that section or the model may. Build the prompt from the
    /// changed request, with [`Self::encode_chat_with_tools`]; it need not have any tools.
    pub fn allow_thinking(&self, request: &mut ToolRequest, budget: u32) -> Result<(), ModelError> {
        request.reasoning = self.encoder.template.reasoning(&request.family)?;
        request.max_reasoning_tokens = Some(budget);
        Ok(())
    }

    /// Starts a reply that keeps to a grammar of this model's [vocabulary](Self::vocabulary), and
    /// to the token budget. Without a grammar it is free, and is cut off at the limit. The work
    /// happens as it is iterated.
    pub fn generate<'g>(
        &self,
        prompt: Vec<TokenId>,
        grammar: impl Into<Option<&'g Grammar>>,
        sampling: Sampling,
    ) -> Result<Generation, ModelError> {
        let (prompt_tokens, max_tokens) = (prompt.len(), sampling.max_tokens);
        let context_length = self.context_length;
        if prompt.is_empty() {
            return Err(ModelError::prompt("it has no tokens"));
        }
        if prompt_tokens.saturating_add(max_tokens) > context_length {
            return Err(ModelError::ContextExceeded { prompt_tokens, max_tokens, context_length });
        }
        let (network, vocabulary) = (self.network.clone(), self.vocabulary.clone());
        Generation::new(network, vocabulary, prompt, grammar.into(), sampling)
    }
}

#[derive(Deserialize)]
struct StopConfig {
    eos_token_id: Option<Ids>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Ids {
    One(u32),
    Many(Vec<u32>),
}

/// Three files may each name stop tokens, and models disagree on which is complete, so all count.
fn stop_tokens(
    files: &ModelFiles,
    builder: &VocabularyBuilder,
    template: &ChatTemplate,
) -> Result<Vec<TokenId>, ModelError> {
    let named = template.eos_token.as_deref().and_then(|name| builder.token_id(name));
    let mut stop_tokens = Vec::from_iter(named);
    for file in ["generation_config.json", "config.json"] {
        match files.optional_json::<StopConfig>(file)?.and_then(|config| config.eos_token_id) {
            Some(Ids::One(id)) => stop_tokens.push(TokenId(id)),
            Some(Ids::Many(ids)) => stop_tokens.extend(ids.into_iter().map(TokenId)),
            None => {}
        }
    }
    Ok(stop_tokens)
}

fn unusable(reason: impl ToString) -> ModelError {
    ModelError::bad_file(TOKENIZER, reason)
}
