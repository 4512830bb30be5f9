//! What can go wrong while loading or running a model.

use maskwright::MatchError;

/// A model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The name is neither a folder nor shaped like a hub name.
    #[error("{name:?} is neither a folder nor a Hugging Face model name such as owner/model")]
    UnknownModel {
        /// The name as given.
        name: String,
    },
    /// The hub could not be reached, or refused.
    #[error("{model:?} is not a folder, and its {file} could not be downloaded: {source}")]
    Download {
        /// The model's name.
        model: String,
        /// The file asked for.
        file: String,
        /// What the client reported.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The model lacks a file that it needs.
    #[error("found no {file} for the model {model:?}")]
    MissingFile {
        /// The model's name or folder.
        model: String,
        /// The file looked for.
        file: String,
    },
    /// One of the model's files cannot be read or understood.
    #[error("cannot use the model's {file}: {reason}")]
    BadFile {
        /// The file's name.
        file: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The model is well formed, but not of a kind that can be run here.
    #[error("{what} is not supported; use a Llama, Qwen2 or Qwen3 chat model")]
    Unsupported {
        /// The feature in the way.
        what: String,
    },
    /// The messages could not be turned into tokens.
    #[error("cannot build the prompt: {reason}")]
    Prompt {
        /// What the template or tokenizer reported.
        reason: String,
    },
    /// The prompt and the token limit do not fit in the model's context together.
    #[error(
        "the prompt's {prompt_tokens} tokens and the limit of {max_tokens} more exceed the \
         model's context of {context_length}; shorten the prompt or lower the limit"
    )]
    ContextExceeded {
        /// The prompt's length.
        prompt_tokens: usize,
        /// The limit asked for.
        max_tokens: usize,
        /// How many tokens the model can attend to.
        context_length: usize,
    },
    /// A thinking budget was given for a model that does not reason.
    #[error("the model's chat template has no reasoning section, so it takes no thinking budget")]
    NoReasoning,
    /// The temperature is negative or not a finite number.
    #[error("the temperature must be a finite number of at least 0, not {0}")]
    BadTemperature(f32),
    /// The logits gave no allowed token a chance.
    #[error("the model gave no allowed token a finite logit; its weights may be damaged")]
    NoUsableLogit,
    /// The weights do not fit the configuration, or computing with them failed.
    #[error("the model's network failed: {0}")]
    Network(String),
    /// The matcher gave up.
    #[error(transparent)]
    Match(#[from] MatchError),
}

impl ModelError {
    pub(crate) fn bad_file(file: &str, reason: impl ToString) -> Self {
        Self::BadFile { file: file.into(), reason: reason.to_string() }
    }

    pub(crate) fn prompt(reason: impl ToString) -> Self {
        Self::Prompt { reason: reason.to_string() }
    }
}

impl From<candle_core::Error> for ModelError {
    fn from(error: candle_core::Error) -> Self {
        match error {
            candle_core::Error::WithBacktrace { inner, .. } => Self::from(*inner),
            error => Self::Network(error.to_string()),
        }
    }
}
