//! The transformer that Llama and Qwen share.
//!
//! They differ only in tensors that are present or not: Qwen2 adds biases to attention, and Qwen3
//! normalises its queries and keys. The weights are immutable, so sequences can share them.

use candle_core::{Device, Module, Result, Tensor};
use candle_nn::kv_cache::KvCache;
use candle_nn::ops::softmax_last_dim;
use candle_nn::{Embedding, Linear, RmsNorm, VarBuilder, embedding, linear_b, rms_norm};
use maskwright::TokenId;

use crate::config::{Config, Heads};
use crate::rotary::{Frequencies, Rotation};

/// How many tokens pass through at once, which bounds the memory that attention takes.
pub(crate) const CHUNK_TOKENS: usize = 256;

pub(crate) struct Network {
    embedding: Embedding,
    frequencies: Frequencies,
    layers: Vec<Layer>,
    norm: RmsNorm,
    output: Linear,
}

/// What one sequence has read: each layer's keys and values.
pub(crate) struct Memory(Vec<KvCache>);

impl Network {
    pub(crate) fn new(
        config: &Config,
        frequencies: Frequencies,
        weights: &VarBuilder,
    ) -> Result<Self> {
        let Config { vocab_size, hidden_size, .. } = *config;
        let embedding = embedding(vocab_size, hidden_size, weights.pp("model.embed_tokens"))?;
        let output = match config.tie_word_embeddings {
            Some(true) => Linear::new(embedding.embeddings().clone(), None),
            _ => linear(hidden_size, vocab_size, weights.pp("lm_head"))?,
        };
        let layers = (0..config.num_hidden_layers.get())
            .map(|index| Layer::new(config, &weights.pp("model.layers").pp(index)))
            .collect::<Result<_>>()?;
        let norm = rms_norm(hidden_size, config.rms_norm_eps, weights.pp("model.norm"))?;
        Ok(Self { embedding, frequencies, layers, norm, output })
    }

    pub(crate) fn empty_memory(&self) -> Memory {
        Memory(self.layers.iter().map(|_| KvCache::new(1, CHUNK_TOKENS)).collect())
    }

    /// Reads 1 to [`CHUNK_TOKENS`] more tokens, and returns the logits for the token after them.
    pub(crate) fn read(&self, tokens: &[TokenId], memory: &mut Memory) -> Result<Vec<f32>> {
        let last = self.hidden_states(tokens, memory)?.narrow(0, tokens.len() - 1, 1)?;
        last.apply(&self.norm)?.apply(&self.output)?.squeeze(0)?.to_vec1()
    }

    fn hidden_states(&self, tokens: &[TokenId], Memory(caches): &mut Memory) -> Result<Tensor> {
        let start = caches[0].current_seq_len();
        let end = start + tokens.len();
        let unseen = |at, other| if other > at { f32::NEG_INFINITY } else { 0.0 };
        let future = (start..end).flat_map(|at| (0..end).map(move |other| unseen(at, other)));
        let positions = Positions {
            rotation: self.frequencies.at(start..end)?,
            future: Tensor::from_iter(future, &Device::Cpu)?.reshape((tokens.len(), end))?,
        };
        let ids = Tensor::from_iter(tokens.iter().map(|token| token.0), &Device::Cpu)?;
        let mut layers = self.layers.iter().zip(caches);
        layers.try_fold(self.embedding.forward(&ids)?, |hidden, (layer, cache)| {
            layer.forward(&hidden, &positions, cache)
        })
    }
}

/// Where the tokens being read stand in the sequence.
struct Positions {
    rotation: Rotation,
    /// Added to attention scores: -∞ where a token would see a later one.
    future: Tensor,
}

struct Layer {
    attention_norm: RmsNorm,
    attention: Attention,
    feed_forward_norm: RmsNorm,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Layer {
    fn new(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (outer, inner) = (config.hidden_size, config.intermediate_size);
        let norm = |name| rms_norm(outer, config.rms_norm_eps, weights.pp(name));
        Ok(Self {
            attention_norm: norm("input_layernorm")?,
            attention: Attention::new(config, &weights.pp("self_attn"))?,
            feed_forward_norm: norm("post_attention_layernorm")?,
            gate: linear(outer, inner, weights.pp("mlp.gate_proj"))?,
            up: linear(outer, inner, weights.pp("mlp.up_proj"))?,
            down: linear(inner, outer, weights.pp("mlp.down_proj"))?,
        })
    }

    fn forward(&self, hidden: &Tensor, at: &Positions, cache: &mut KvCache) -> Result<Tensor> {
        let attended = self.attention.forward(&hidden.apply(&self.attention_norm)?, at, cache)?;
        let hidden = (hidden + attended)?;
        let normed = hidden.apply(&self.feed_forward_norm)?;
        let gated = (normed.apply(&self.gate)?.silu()? * normed.apply(&self.up)?)?;
        hidden + gated.apply(&self.down)?
    }
}

struct Attention {
    heads: Heads,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<RmsNorm>,
    key_norm: Option<RmsNorm>,
    output: Linear,
}

impl Attention {
    fn new(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (heads, hidden) = (config.heads(), config.hidden_size);
        let channels = |count: usize| count.saturating_mul(heads.width);
        let norm = |name| {
            let weights = weights.pp(name);
            let present = weights.contains_tensor("weight");
            present.then(|| rms_norm(heads.width, config.rms_norm_eps, weights)).transpose()
        };
        Ok(Self {
            heads,
            query: linear(hidden, channels(heads.queries), weights.pp("q_proj"))?,
            key: linear(hidden, channels(heads.keys), weights.pp("k_proj"))?,
            value: linear(hidden, channels(heads.keys), weights.pp("v_proj"))?,
            query_norm: norm("q_norm")?,
            key_norm: norm("k_norm")?,
            output: linear(channels(heads.queries), hidden, weights.pp("o_proj"))?,
        })
    }

    fn forward(&self, hidden: &Tensor, at: &Positions, cache: &mut KvCache) -> Result<Tensor> {
        let Heads { queries: query_heads, keys: key_heads, width } = self.heads;
        let tokens = hidden.dim(0)?;
        let by_head = |projection: &Linear, norm: Option<&RmsNorm>| {
            let heads = hidden.apply(projection)?.reshape((tokens, (), width))?;
            heads.apply(&norm)?.transpose(0, 1)?.contiguous()
        };
        let queries = at.rotation.apply(&by_head(&self.query, self.query_norm.as_ref())?)?;
        let keys = at.rotation.apply(&by_head(&self.key, self.key_norm.as_ref())?)?;
        let (keys, values) = cache.append(&keys, &by_head(&self.value, None)?)?;

        // The query heads that share a key head become rows of one matrix, so no key is copied.
        let grouped = (queries / (width as f64).sqrt())?.reshape((key_heads, (), width))?;
        let scores = grouped.matmul(&keys.t()?)?;
        let visible = scores.reshape((query_heads, tokens, ()))?.broadcast_add(&at.future)?;
        let mixed = softmax_last_dim(&visible)?.reshape(scores.shape())?.matmul(&values)?;
        let by_token = mixed.reshape((query_heads, tokens, width))?.transpose(0, 1)?;
        by_token.reshape((tokens, ()))?.apply(&self.output)
    }
}

fn linear(inputs: usize, outputs: usize, weights: VarBuilder) -> Result<Linear> {
    linear_b(inputs, outputs, weights.contains_tensor("bias"), weights)
}
