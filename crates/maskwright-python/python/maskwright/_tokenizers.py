"""Reaches into other libraries' tokenizers, none of which this package needs."""

from contextlib import suppress
from functools import cached_property
from typing import Any


def backend_of(tokenizer: Any) -> Any:
    """The `tokenizers.Tokenizer` or `tiktoken.Encoding` behind a transformers tokenizer."""
    if hasattr(tokenizer, "backend_tokenizer"):
        return tokenizer.backend_tokenizer
    # Where a model's own code wraps tiktoken, as Kimi's does.
    if is_tiktoken(getattr(tokenizer, "model", None)):
        return tokenizer.model
    raise TypeError(
        f"a {type(tokenizer).__name__} is not backed by tokenizers or tiktoken; read the model's "
        "file with Vocabulary.from_tokenizer_json, from_tekken or from_gguf"
    )


def is_tiktoken(source: object) -> bool:
    return hasattr(source, "decode_single_token_bytes")


def read_tiktoken(encoding: Any) -> tuple[list[bytes | None], dict[str, int]]:
    """Each token's bytes, and the ids of the special tokens by name."""
    tokens: list[bytes | None] = [None] * encoding.n_vocab
    for token in range(encoding.n_vocab):
        with suppress(KeyError):  # Ids have gaps.
            tokens[token] = encoding.decode_single_token_bytes(token)
    names = encoding.special_tokens_set
    return tokens, {name: encoding.encode(name, allowed_special=names)[0] for name in names}


class PrivateEncoder:
    """Encodes with a copy of a `tokenizers.Tokenizer`, made on first use.

    transformers leaves the padding and truncation of its last call set on the original.
    """

    def __init__(self, tokenizer_json: str) -> None:
        self._json = tokenizer_json

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self._json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def __call__(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
