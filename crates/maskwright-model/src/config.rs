//! The shape of a network, from `config.json`.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::ModelError;
use crate::files::ModelFiles;
use crate::rotary::RopeParameters;

const FILE: &str = "config.json";

/// Read first, so that another architecture is named rather than blamed for a missing field.
#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    hidden_act: Option<String>,
    use_sliding_window: Option<bool>,
    quantization_config: Option<IgnoredAny>,
}

impl Architecture {
    fn unsupported_feature(&self) -> Option<String> {
        if !["llama", "qwen2", "qwen3"].contains(&self.model_type.as_str()) {
            Some(format!("the {:?} architecture", self.model_type))
        } else if let Some(activation) = self.hidden_act.as_ref().filter(|&name| name != "silu") {
            Some(format!("the {activation:?} activation"))
        } else if self.use_sliding_window == Some(true) {
            Some("sliding-window attention".into())
        } else {
            self.quantization_config.map(|_| "quantization".into())
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: NonZeroUsize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f64,
    pub tie_word_embeddings: Option<bool>,
    num_attention_heads: NonZeroUsize,
    num_key_value_heads: Option<NonZeroUsize>,
    head_dim: Option<NonZeroUsize>,
    /// Since transformers 5, this one field replaces the next two.
    rope_parameters: Option<RopeParameters>,
    rope_scaling: Option<RopeParameters>,
    rope_theta: Option<f32>,
}

/// How attention is divided.
#[derive(Clone, Copy)]
pub(crate) struct Heads {
    pub queries: usize,
    /// Each serves an equal share of the queries.
    pub keys: usize,
    pub width: usize,
}

impl Config {
    pub(crate) fn load(files: &ModelFiles) -> Result<Self, ModelError> {
        match files.json::<Architecture>(FILE)?.unsupported_feature() {
            Some(what) => Err(ModelError::Unsupported { what }),
            None => files.json(FILE),
        }
    }

    pub(crate) fn heads(&self) -> Heads {
        let queries = self.num_attention_heads.get();
        Heads {
            queries,
            keys: self.num_key_value_heads.map_or(queries, NonZeroUsize::get),
            width: self.head_dim.map_or(self.hidden_size / queries, NonZeroUsize::get),
        }
    }

    pub(crate) fn rope(&self) -> RopeParameters {
        let rope = self.rope_parameters.as_ref().or(self.rope_scaling.as_ref());
        let rope = rope.cloned().unwrap_or_default();
        RopeParameters { rope_theta: rope.rope_theta.or(self.rope_theta), ..rope }
    }
}
