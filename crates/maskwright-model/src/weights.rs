//! Reads safetensors weights, whole or in shards.

use std::collections::{BTreeSet, HashMap};

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use serde::Deserialize;

use crate::error::ModelError;
use crate::files::ModelFiles;

const WHOLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

#[derive(Deserialize)]
struct Index {
    /// Each tensor's file.
    weight_map: HashMap<String, String>,
}

/// Every tensor by name, handed out as `f32`: candle's CPU kernels are fastest in that type.
pub(crate) fn load(files: &ModelFiles) -> Result<VarBuilder<'static>, ModelError> {
    let mut tensors = HashMap::new();
    for shard in shards(files)? {
        let path = files.find(&shard)?.ok_or_else(|| files.missing(&shard))?;
        let loaded = candle_core::safetensors::load(path, &Device::Cpu);
        tensors.extend(loaded.map_err(|error| ModelError::bad_file(&shard, error))?);
    }
    Ok(VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu))
}

fn shards(files: &ModelFiles) -> Result<BTreeSet<String>, ModelError> {
    if files.find(WHOLE)?.is_some() {
        return Ok([WHOLE.into()].into());
    }
    let index: Index = files.optional_json(INDEX)?.ok_or_else(|| files.missing(WHOLE))?;
    let shards: BTreeSet<String> = index.weight_map.into_values().collect();
    // The names become paths in the cache, so they must not lead out of it.
    match shards.iter().find(|shard| shard.contains(['/', '\\', ':'])) {
        Some(shard) => Err(ModelError::bad_file(INDEX, format!("{shard:?} is not a file name"))),
        None => Ok(shards),
    }
}
