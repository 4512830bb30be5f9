"""Reaches into other libraries' tokenizers, none of which this package needs."""

from contextlib import suppress
from functools import cached_property
from typing import Any


def backend_of(tokenizer: Any) -> Any:
    """The tokenizer of `tokenizers`, tiktoken or mistral-common behind one of transformers."""
    with suppress(AttributeError):
        return tokenizer.backend_tokenizer
    with suppress(AttributeError):
        if is_tekken(tekken := tokenizer.tokenizer.instruct_tokenizer.tokenizer):
            return tekken
    # Where a model's own code wraps tiktoken.
    if is_tiktoken(getattr(tokenizer, "model", None)):
        return tokenizer.model
    raise TypeError(
        "expected a transformers tokenizer that is backed by tokenizers, tiktoken or Tekken, not a "
        f"{type(tokenizer).__name__}; Vocabulary.from_tokenizer_json and from_gguf read files"
    )


def is_tiktoken(source: object) -> bool:
    return hasattr(source, "decode_single_token_bytes")


def is_tekken(source: object) -> bool:
    return hasattr(source, "id_to_byte_piece")


def read_tiktoken(encoding: Any) -> tuple[list[bytes | None], dict[str, int]]:
    """Each token's bytes, and the ids of the special tokens by name."""
    tokens: list[bytes | None] = [None] * encoding.n_vocab
    for token in range(encoding.n_vocab):
        with suppress(KeyError):  # Ids have gaps.
            tokens[token] = encoding.decode_single_token_bytes(token)
    names = encoding.special_tokens_set
    return tokens, {name: encoding.encode(name, allowed_special="all")[0] for name in names}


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
