import json
import pickle
import struct
from importlib.resources import files

import numpy as np
import pytest
import tiktoken
import transformers

import maskwright
from maskwright import Vocabulary, VocabularyError

TEXT = 'The café’s "menu" costs 12 €\n\t😀'
TOKENIZER_JSON = json.dumps(
    {
        "model": {"vocab": {"a": 0, "Ġb": 1}},
        "decoder": {"type": "ByteLevel"},
        "added_tokens": [{"id": 2, "content": "</s>", "special": True}],
    }
)
TEKKEN = json.dumps(
    {
        "config": {"default_vocab_size": 3, "default_num_special_tokens": 1},
        "vocab": [{"rank": 0, "token_bytes": "YQ=="}, {"rank": 1, "token_bytes": "IGI="}],
        "special_tokens": [{"rank": 0, "token_str": "</s>"}],
    }
)


def gguf():
    def string(text):
        return struct.pack("<Q", len(text.encode())) + text.encode()

    entries = {
        "model": struct.pack("<I", 8) + string("gpt2"),
        "tokens": struct.pack("<IIQ", 9, 8, 3) + b"".join(map(string, ["a", "Ġb", "</s>"])),
        "eos_token_id": struct.pack("<II", 4, 2),
    }
    body = b"".join(string(f"tokenizer.ggml.{key}") + value for key, value in entries.items())
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(entries)) + body


def texts(vocabulary):
    return [vocabulary.token_bytes(token) for token in range(vocabulary.width)]


def assert_splits_as(vocabulary, tokens):
    """The vocabulary has the tokenizer's bytes and its encoder, before and after pickling."""
    for it in vocabulary, pickle.loads(pickle.dumps(vocabulary)):
        assert b"".join(map(it.token_bytes, tokens)) == TEXT.encode()
        assert maskwright.Compiler(it).choice([TEXT]).matcher().forced_tokens() == tokens


def test_each_option_survives_pickling():
    built = Vocabulary(
        iter([b"a", bytearray(b"<b>"), None, b"</s>", b"<c>"]),
        stop_tokens=["</s>", np.int64(2), "<end>"],
        special_tokens={"<b>": 1, "<c>": 4, "<end>": 6},
        text_tokens="<c>",
        logits_width=33,
    )
    for it in built, pickle.loads(pickle.dumps(built)):
        assert texts(it) == [b"a", None, None, None, b"<c>"] + [None] * 28
        assert (it.width, it.mask_words, it.stop_tokens) == (33, 2, [2, 3, 6])
        assert it.special_tokens == {"<b>": 1, "<c>": 4, "<end>": 6}
        assert (it.special_token("<b>"), it.special_token("a")) == (1, None)
        assert it.size_bytes > 0


@pytest.mark.parametrize(
    ("read", "contents", "options", "first_text"),
    [
        (Vocabulary.from_tokenizer_json, TOKENIZER_JSON, {"stop_tokens": "</s>"}, 0),
        (Vocabulary.from_tiktoken, "YQ== 0\nIGI= 1\n", {"stop_tokens": 2}, 0),
        (Vocabulary.from_tekken, TEKKEN, {}, 1),
        (Vocabulary.from_gguf, gguf(), {}, 0),
    ],
    ids=["tokenizer.json", "tiktoken", "tekken", "gguf"],
)
def test_a_file_is_its_contents_or_its_path(tmp_path, read, contents, options, first_text):
    path = tmp_path / "file"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    for source in contents, path.read_bytes(), path, str(path):
        assert texts(read(source, **options))[first_text:][:2] == [b"a", b" b"]
    with pytest.raises(FileNotFoundError, match="mistyped"):
        read(str(tmp_path / "mistyped"), **options)
    with pytest.raises(OSError, match=tmp_path.name):
        read(str(tmp_path), **options)


def test_from_transformers(tokenizer):
    vocabulary = Vocabulary.from_transformers(tokenizer, stop_tokens=None, logits_width=49_200)
    assert (vocabulary.width, vocabulary.stop_tokens) == (49_200, [tokenizer.eos_token_id])
    assert vocabulary.token_bytes(vocabulary.special_token("<|im_start|>")) is None
    assert_splits_as(vocabulary, tokenizer.encode(TEXT))
    assert Vocabulary.from_transformers(tokenizer, stop_tokens=0).stop_tokens == [0]


def test_from_tokenizers_ignores_padding_and_truncation(tokenizer):
    backend = pickle.loads(pickle.dumps(tokenizer.backend_tokenizer))
    backend.enable_truncation(3)
    backend.enable_padding(length=64)
    vocabulary = Vocabulary.from_tokenizers(backend, stop_tokens="<|im_end|>")
    assert_splits_as(vocabulary, tokenizer.encode(TEXT))


def test_from_a_transformers_tokenizer_for_tekken():
    tokenizer = transformers.MistralCommonBackend(
        files("mistral_common") / "data/tekken_240911.json"
    )
    vocabulary = Vocabulary.from_transformers(tokenizer)
    assert (vocabulary.width, vocabulary.stop_tokens) == (len(tokenizer), [tokenizer.eos_token_id])
    assert_splits_as(vocabulary, tokenizer.encode(TEXT, add_special_tokens=False))


def test_from_a_tiktoken_encoding_with_gaps():
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"me": 256, b"nu": 258}
    names = {"<|endoftext|>": 260, "<|end|>": 262}
    encoding = tiktoken.Encoding(
        "t", pat_str=r"\w+|\W", mergeable_ranks=ranks, special_tokens=names
    )
    vocabulary = Vocabulary.from_tiktoken(encoding)
    assert texts(vocabulary)[256:] == [b"me", None, b"nu", None, None, None, None]
    assert (vocabulary.stop_tokens, vocabulary.special_tokens) == ([260], names)
    assert_splits_as(vocabulary, encoding.encode(TEXT))

    class Wrapper:
        model, eos_token_id = encoding, 262

    assert Vocabulary.from_transformers(Wrapper()).stop_tokens == [262]


@pytest.mark.parametrize(
    ("build", "kind"),
    [
        (lambda: Vocabulary([b"a"]), "no_stop_token"),
        (lambda: Vocabulary([], [0]), "no_text"),
        (lambda: Vocabulary([b"a"], ["</s>"]), "unknown_token"),
        (lambda: Vocabulary([b"a"], [5], logits_width=2), "stop_token_out_of_range"),
        (lambda: Vocabulary([b"a"], [1], logits_width=2**60), "id_too_large"),
        (lambda: Vocabulary.from_tokenizer_json("{"), "malformed_tokenizer_json"),
        (lambda: Vocabulary.from_gguf(gguf()[:40]), "truncated_gguf"),
    ],
)
def test_errors_have_a_kind(build, kind):
    with pytest.raises(VocabularyError) as caught:
        build()
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    "build",
    [
        lambda: Vocabulary(["a"], [1]),
        lambda: Vocabulary({b"a": 1, b"b": 0}, [2]),
        lambda: Vocabulary([b"a"], [1], encode="gpt2"),
        lambda: Vocabulary.from_transformers("gpt2"),
        lambda: Vocabulary.from_tokenizers("gpt2"),
        lambda: Vocabulary.from_tekken(TEKKEN, stop=[1]),
    ],
)
def test_wrong_types_are_refused(build):
    with pytest.raises(TypeError):
        build()
