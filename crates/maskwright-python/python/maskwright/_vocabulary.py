"""Vocabularies from tokens, from files and from other libraries' tokenizers."""

from __future__ import annotations

import builtins
import mmap
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self, SupportsIndex, TypeAlias, Unpack, cast

from maskwright import _native, _tokenizers
from maskwright._errors import VocabularyError
from maskwright._native import VocabularyBuilder
from maskwright._options import Encode, TokenRefs, VocabularyOptions

File: TypeAlias = str | bytes | os.PathLike[str]
"""A file's path, or its contents."""


class Vocabulary(_native.Vocabulary):
    """A tokenizer's tokens, prepared for masking. Build one per model.

    `tokens` holds each token's bytes in order of id, with `None` for a token that has no text.
    Every constructor takes the keywords of `VocabularyOptions`.
    """

    __module__ = "maskwright"
    __slots__ = ()

    def __new__(
        cls,
        tokens: Iterable[builtins.bytes | None] | VocabularyBuilder,
        stop_tokens: TokenRefs | None = None,
        *,
        special_tokens: Mapping[str, SupportsIndex] | None = None,
        text_tokens: TokenRefs | None = None,
        first_token_bytes: Mapping[int, builtins.bytes | None] | None = None,
        logits_width: int | None = None,
        encode: Encode | None = None,
    ) -> Self:
        if isinstance(tokens, Mapping | set):
            raise TypeError("expected a list of each token's bytes, in order of id")
        if not isinstance(tokens, VocabularyBuilder):
            tokens = VocabularyBuilder.from_tokens(tokens)
        names = dict(special_tokens or {})
        stops, texts = _ids(stop_tokens, names, tokens), _ids(text_tokens, names, tokens)
        first = None if first_token_bytes is None else first_token_bytes.items()
        return super().__new__(
            cls, tokens, stops, names.items(), texts, first, logits_width, encode
        )

    @classmethod
    def bytes(cls) -> Self:
        """For work on plain text: ids 0 to 255 are those bytes, and 256 stops."""
        return cls([builtins.bytes([byte]) for byte in range(256)], 256)

    @classmethod
    def from_transformers(cls, tokenizer: Any, **options: Unpack[VocabularyOptions]) -> Self:
        """Takes a transformers tokenizer, or a server's stand-in for one.

        By default its `eos_token` is the stop token.
        """
        backend = _tokenizers.backend_of(tokenizer)
        options = _with_defaults(options, stop_tokens=_tokenizers.eos_token_of(tokenizer))
        if _tokenizers.is_tiktoken(backend):
            names = _tokenizers.added_to_tiktoken(tokenizer, backend)
            return cls.from_tiktoken(backend, **_with_names(options, names))
        if _tokenizers.is_sentencepiece(backend):
            return cls.from_sentencepiece(backend, **options)
        if _tokenizers.is_tekken(backend):
            encode = partial(backend.encode, bos=False, eos=False)
            return cls.from_tekken(backend.file_path, **_with_defaults(options, encode=encode))
        return cls.from_tokenizers(backend, **options)

    @classmethod
    def from_tokenizers(cls, tokenizer: Any, **options: Unpack[VocabularyOptions]) -> Self:
        """Takes a `tokenizers.Tokenizer`, which does not know its stop tokens: give them."""
        if not hasattr(tokenizer, "to_str"):
            raise TypeError(f"expected a tokenizers.Tokenizer, not {type(tokenizer).__name__}")
        text = tokenizer.to_str()
        return cls.from_tokenizer_json(
            text, **_with_defaults(options, encode=_tokenizers.PrivateEncoder(text))
        )

    @classmethod
    def from_tiktoken(cls, source: Any, **options: Unpack[VocabularyOptions]) -> Self:
        """Takes a `tiktoken.Encoding`, or a file of ranks, which has no special tokens.

        By default an encoding's `<|endoftext|>` is the stop token.
        """
        if not _tokenizers.is_tiktoken(source):
            return cls(VocabularyBuilder.from_tiktoken(_text(source)), **options)
        tokens, names = _tokenizers.read_tiktoken(source)
        defaults = {"stop_tokens": names.get("<|endoftext|>"), "encode": source.encode_ordinary}
        return cls(tokens, **_with_defaults(_with_names(options, names), **defaults))

    @classmethod
    def from_sentencepiece(cls, processor: Any, **options: Unpack[VocabularyOptions]) -> Self:
        """Takes a `SentencePieceProcessor`. By default its end of sequence is the stop token."""
        if not _tokenizers.is_sentencepiece(processor):
            raise TypeError(f"expected a SentencePieceProcessor, not {type(processor).__name__}")
        tokens, names = _tokenizers.read_sentencepiece(processor)
        if options.get("first_token_bytes") is None:
            options["first_token_bytes"] = _tokenizers.first_pieces(processor, tokens)
        stop_token = processor.eos_id() if processor.eos_id() >= 0 else None
        defaults = {"stop_tokens": stop_token, "encode": processor.encode}
        return cls(tokens, **_with_defaults(_with_names(options, names), **defaults))

    @classmethod
    def from_tokenizer_json(cls, file: File, **options: Unpack[VocabularyOptions]) -> Self:
        """Reads a `tokenizer.json`, from its path or its text. It names no stop token."""
        return cls(VocabularyBuilder.from_tokenizer_json(_text(file)), **options)

    @classmethod
    def from_tekken(cls, file: File, **options: Unpack[VocabularyOptions]) -> Self:
        """Reads Mistral's `tekken.json`, from its path or its text. `</s>` is a stop token."""
        return cls(VocabularyBuilder.from_tekken(_text(file)), **options)

    @classmethod
    def from_gguf(cls, file: File, **options: Unpack[VocabularyOptions]) -> Self:
        """Reads a GGUF file's tokenizer and stop tokens, from its path or its bytes.

        Only the metadata is touched, never the weights.
        """
        if not isinstance(file, str | os.PathLike):
            return cls(VocabularyBuilder.from_gguf(file), **options)
        with (
            open(file, "rb") as opened,
            mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
        ):
            return cls(VocabularyBuilder.from_gguf(mapped), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        tokens = [self.token_bytes(token) for token in range(self.width)]
        names = self.special_tokens
        texts = [token for token in names.values() if tokens[token]]
        as_first = enumerate(map(self.first_token_bytes, range(self.width)))
        options = VocabularyOptions(
            special_tokens=names,
            text_tokens=texts,
            first_token_bytes={token: text for token, text in as_first if text != tokens[token]},
            encode=self.encode,
        )
        return partial(type(self), **options), (tokens, self.stop_tokens)

    def __repr__(self) -> str:
        return f"<Vocabulary of {self.width} tokens, stopping at {self.stop_tokens}>"


def _ids(
    tokens: TokenRefs | None, names: Mapping[str, SupportsIndex], builder: VocabularyBuilder
) -> list[SupportsIndex]:
    def find(name: str) -> SupportsIndex:
        token = names.get(name, builder.token_id(name))
        if token is None:
            message = f"the tokenizer has no token named {name!r}"
            raise VocabularyError(message, "unknown_token", {"name": name})
        return token

    if tokens is None:
        return []
    plain: Any = tokens.tolist() if hasattr(tokens, "tolist") else tokens
    listed = [plain] if isinstance(plain, int | str) else plain
    return [find(token) if isinstance(token, str) else token for token in listed]


def _with_defaults(options: VocabularyOptions, **defaults: Any) -> VocabularyOptions:
    given = {name: value for name, value in options.items() if value is not None}
    return cast(VocabularyOptions, defaults | given)


def _with_names(options: VocabularyOptions, names: Mapping[str, int]) -> VocabularyOptions:
    return options | {"special_tokens": {**names, **(options.get("special_tokens") or {})}}


def _text(file: File) -> str:
    if isinstance(file, bytes):
        return file.decode()
    # One line without a brace is no tokenizer, so it is a path even if nothing is there.
    if isinstance(file, str) and ("\n" in file or "{" in file) and not os.path.isfile(file):
        return file
    return Path(file).read_text(encoding="utf-8")
