//! Writes a tiny model with random weights, laid out as on the hub.

use std::collections::HashMap;
use std::fs;

use candle_core::{DType, Device, Tensor};
use maskwright_model::{ChatModel, ModelError, ModelFiles};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// Ids below 256 are bytes, and these follow.
pub const START: u32 = 256;
pub const END: u32 = 257;
pub const TOOL: u32 = 258;
/// Padded beyond the tokenizer, as Qwen's is.
pub const WIDTH: usize = 288;

const HIDDEN: usize = 32;
const INNER: usize = 48;
const LAYERS: usize = 2;

const TEMPLATE: &str = "\
{% for message in messages %}
    {% if not message.content %}{{ raise_exception('empty message') }}{% endif %}
<|start|>{{ message.role.upper() }} {{ message.content.strip() }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}<|start|>{% endif %}";

pub struct Folder(TempDir);

impl Folder {
    /// Each architecture also differs in how its files are written, as real ones do.
    pub fn new(model_type: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("tokenizer.json", tokenizer());
        folder.write("tokenizer_config.json", json!({"eos_token": {"content": "<|end|>"}}));
        folder.write(
            "config.json",
            json!({
                "model_type": model_type, "vocab_size": WIDTH, "hidden_size": HIDDEN,
                "intermediate_size": INNER, "num_hidden_layers": LAYERS, "num_attention_heads": 4,
                "num_key_value_heads": 2, "max_position_embeddings": 512, "rms_norm_eps": 1e-6,
                "rope_theta": 500.0, "tie_word_embeddings": model_type == "qwen3",
            }),
        );
        if model_type == "qwen3" {
            folder.set("config.json", "head_dim", json!(16));
            let rope = json!({"rope_type": "default", "rope_theta": 90.0});
            folder.set("config.json", "rope_parameters", rope);
            folder.write("chat_template.jinja", TEMPLATE);
        } else {
            folder.set("tokenizer_config.json", "chat_template", json!(TEMPLATE));
        }
        if model_type == "llama" {
            folder.set(
                "config.json",
                "rope_scaling",
                json!({
                    "rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
                    "original_max_position_embeddings": 64,
                }),
            );
        }
        folder.write_weights(weights(model_type), model_type == "qwen2");
        folder
    }

    pub fn load(&self) -> Result<ChatModel, ModelError> {
        ChatModel::load(&ModelFiles::open(self.0.path().to_str().unwrap())?)
    }

    pub fn write(&self, file: &str, content: impl ToString) {
        fs::write(self.0.path().join(file), content.to_string()).unwrap();
    }

    pub fn remove(&self, file: &str) {
        fs::remove_file(self.0.path().join(file)).unwrap();
    }

    /// Changes one field of a JSON file.
    pub fn set(&self, file: &str, key: &str, value: Value) {
        let text = fs::read_to_string(self.0.path().join(file)).unwrap();
        let mut object: Value = serde_json::from_str(&text).unwrap();
        object[key] = value;
        self.write(file, object);
    }

    fn write_weights(&self, weights: Vec<(String, Tensor)>, sharded: bool) {
        let mut files: HashMap<String, HashMap<String, Tensor>> = HashMap::new();
        let mut weight_map = Map::new();
        for (index, (name, tensor)) in weights.into_iter().enumerate() {
            let shard = if sharded { format!("-{}", index % 2) } else { String::new() };
            let file = format!("model{shard}.safetensors");
            weight_map.insert(name.clone(), json!(file));
            files.entry(file).or_default().insert(name, tensor);
        }
        for (file, tensors) in files {
            candle_core::safetensors::save(&tensors, self.0.path().join(file)).unwrap();
        }
        if sharded {
            let index = json!({"metadata": {}, "weight_map": weight_map});
            self.write("model.safetensors.index.json", index);
        }
    }
}

fn tokenizer() -> Value {
    let mut stand_ins = '\u{100}'..;
    let mut spell = |byte| match byte {
        b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff => char::from(byte),
        _ => stand_ins.next().unwrap(),
    };
    let vocab: Map<_, _> = (0..=u8::MAX).map(|byte| (spell(byte).into(), json!(byte))).collect();
    let added = |id, content, special| {
        json!({
            "id": id, "content": content, "special": special,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    json!({
        "added_tokens": [
            // With no escapes, a string of letters has one spelling.
            added(u32::from(b'\\'), "\\", true),
            added(START, "<|start|>", true),
            added(END, "<|end|>", true),
            added(TOOL, "<tool>", false),
        ],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    })
}

fn weights(model_type: &str) -> Vec<(String, Tensor)> {
    let head = if model_type == "qwen3" { 16 } else { 8 };
    let mut shapes = vec![
        ("model.embed_tokens.weight".to_owned(), vec![WIDTH, HIDDEN]),
        ("model.norm.weight".to_owned(), vec![HIDDEN]),
    ];
    if model_type != "qwen3" {
        shapes.push(("lm_head.weight".into(), vec![WIDTH, HIDDEN]));
    }
    for layer in 0..LAYERS {
        let mut add = |name: &str, shape: &[usize]| {
            shapes.push((format!("model.layers.{layer}.{name}"), shape.to_vec()));
        };
        add("input_layernorm.weight", &[HIDDEN]);
        add("post_attention_layernorm.weight", &[HIDDEN]);
        add("mlp.gate_proj.weight", &[INNER, HIDDEN]);
        add("mlp.up_proj.weight", &[INNER, HIDDEN]);
        add("mlp.down_proj.weight", &[HIDDEN, INNER]);
        add("self_attn.o_proj.weight", &[HIDDEN, 4 * head]);
        for (name, heads) in [("q", 4), ("k", 2), ("v", 2)] {
            add(&format!("self_attn.{name}_proj.weight"), &[heads * head, HIDDEN]);
            match model_type {
                "qwen2" => add(&format!("self_attn.{name}_proj.bias"), &[heads * head]),
                "qwen3" if name != "v" => add(&format!("self_attn.{name}_norm.weight"), &[head]),
                _ => {}
            }
        }
    }
    // Spelled out, so that no library's update changes the weights under the expected replies.
    let mut state = 1_u32;
    let mut random = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as f32 / 128.0 - 1.0
    });
    let fill = |(name, shape): (String, Vec<usize>)| {
        let scale = if shape.len() == 1 { 2.0 } else { 0.5 };
        let values = random.by_ref().take(shape.iter().product()).map(|value| value * scale);
        let tensor = Tensor::from_iter(values, &Device::Cpu).unwrap().reshape(shape).unwrap();
        (name, tensor.to_dtype(DType::BF16).unwrap())
    };
    shapes.into_iter().map(fill).collect()
}
