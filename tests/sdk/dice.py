"""Writes a model that ignores its prompt, so that tests of the protocol are quick and certain.

Its tokens are bytes, and its logits are the same at every step. Taking the likeliest, it writes
`a` wherever it can and so never ends free text or a string. Otherwise it stops if it may, and
else prefers punctuation to whitespace.
"""

import json
import struct
from pathlib import Path

START, END, WIDTH = 256, 257, 258
HIDDEN = 2
LOGITS = {ord("a"): 12.0, END: 10.2, **dict.fromkeys(b'{}[]":,1', 10.1), ord("\n"): 10.0}

# As in SmolLM2's, there is no place for tools.
TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }} {{ message.content }}<|end|>"
    "{% endfor %}<|start|>"
)


def write(folder: Path) -> None:
    files = {
        "config.json": {
            "model_type": "llama",
            "vocab_size": WIDTH,
            "hidden_size": HIDDEN,
            "intermediate_size": HIDDEN,
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
            "max_position_embeddings": 1_000_000,
            "rms_norm_eps": 1e-6,
        },
        "tokenizer.json": tokenizer(),
        "tokenizer_config.json": {"eos_token": "<|end|>", "chat_template": TEMPLATE},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    (folder / "model.safetensors").write_bytes(weights())


def tokenizer() -> dict:
    stand_ins = iter(range(256, 512))
    is_shown = [chr(byte).isprintable() and byte != 32 for byte in range(256)]
    vocab = {chr(byte if is_shown[byte] else next(stand_ins)): byte for byte in range(256)}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    return {
        "added_tokens": [
            {"id": START, "content": "<|start|>", "special": True, **flags},
            {"id": END, "content": "<|end|>", "special": True, **flags},
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }


def weights() -> bytes:
    """All are zero but the bias of the last layer."""
    layer = "model.layers.0"
    matrices = [f"self_attn.{name}" for name in "qkvo"] + ["mlp.gate", "mlp.up", "mlp.down"]
    norms = ["model.norm", f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm"]
    shapes = {
        "lm_head.bias": [WIDTH],
        "lm_head.weight": [WIDTH, HIDDEN],
        "model.embed_tokens.weight": [WIDTH, HIDDEN],
        **{f"{name}.weight": [HIDDEN] for name in norms},
        **{f"{layer}.{name}_proj.weight": [HIDDEN, HIDDEN] for name in matrices},
    }
    header, size = {}, 0
    for name, (rows, *columns) in shapes.items():
        end = size + 4 * rows * (columns[0] if columns else 1)
        header[name] = {"dtype": "F32", "shape": shapes[name], "data_offsets": [size, end]}
        size = end
    bias = struct.pack(f"<{WIDTH}f", *(LOGITS.get(token, 0.0) for token in range(WIDTH)))
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + bias.ljust(size, b"\0")
