//! Rotary position embeddings.

use std::f32::consts::TAU;
use std::ops::Range;

use candle_core::{Device, Tensor};
use serde::Deserialize;

use crate::error::ModelError;

const DEFAULT_THETA: f32 = 10_000.0;

/// The settings as `config.json` names them.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct RopeParameters {
    pub rope_theta: Option<f32>,
    pub rope_type: Option<String>,
    /// The older name of `rope_type`. Some files have both.
    pub r#type: Option<String>,
    #[serde(flatten)]
    pub llama3: Option<Llama3Scaling>,
}

/// Llama 3 stretches the long wavelengths, keeps the short ones, and blends those between.
#[derive(Clone, Deserialize)]
pub(crate) struct Llama3Scaling {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl Llama3Scaling {
    fn scale(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings * frequency / TAU;
        let kept = (turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let kept = kept.clamp(0.0, 1.0);
        frequency * (kept + (1.0 - kept) / self.factor)
    }
}

/// How fast each pair of a head's channels turns, in radians per position.
pub(crate) struct Frequencies(Vec<f32>);

impl Frequencies {
    pub(crate) fn new(rope: &RopeParameters, head_width: usize) -> Result<Self, ModelError> {
        let theta = rope.rope_theta.unwrap_or(DEFAULT_THETA);
        let plain = (0..head_width).step_by(2).map(|i| theta.powf(-(i as f32) / head_width as f32));
        match (rope.rope_type.as_deref().or(rope.r#type.as_deref()), &rope.llama3) {
            (None | Some("default"), _) => Ok(Self(plain.collect())),
            (Some("llama3"), Some(scaling)) => Ok(Self(plain.map(|f| scaling.scale(f)).collect())),
            (Some(other), _) => {
                Err(ModelError::Unsupported { what: format!("{other:?} position scaling") })
            }
        }
    }

    pub(crate) fn at(&self, positions: Range<usize>) -> candle_core::Result<Rotation> {
        let shape = (positions.len(), self.0.len());
        let angles = positions.flat_map(|at| self.0.iter().map(move |rate| at as f32 * rate));
        let angles = Tensor::from_iter(angles, &Device::Cpu)?.reshape(shape)?;
        Ok(Rotation { cos: angles.cos()?, sin: angles.sin()? })
    }
}

/// The turn that each of a run of positions gets.
pub(crate) struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

impl Rotation {
    /// Turns a tensor of heads × positions × channels.
    pub(crate) fn apply(&self, heads: &Tensor) -> candle_core::Result<Tensor> {
        candle_nn::rotary_emb::rope(&heads.unsqueeze(0)?, &self.cos, &self.sin)?.squeeze(0)
    }
}
