"""Reaches into other libraries' tokenizers, none of which this package needs."""

from contextlib import suppress
from functools import cached_property
from typing import Any

# Where transformers, vLLM, SGLang, mistral-common and models' own code keep what they wrap.
_INNER_NAMES = (
    "backend_tokenizer",
    "transformers_tokenizer",
    "instruct_tokenizer",
    "tokenizer",
    "_tokenizer",
    "model",
    "_model",
    "sp_model",
    "sp",
)
_MAX_WRAPPERS = 5


def backend_of(tokenizer: Any) -> Any:
    """The tokenizer of `tokenizers`, tiktoken, Tekken or SentencePiece that another one wraps."""
    wrappers = [tokenizer]
    for _ in range(_MAX_WRAPPERS):
        inner = (getattr(it, name, None) for it in wrappers for name in _INNER_NAMES)
        wrappers = [it for it in inner if it is not None]
        for it in wrappers:
            if hasattr(it, "to_str") or is_tiktoken(it) or is_tekken(it):
                return it
            if is_sentencepiece(it):
                _check_decodes_alike(tokenizer, it)
                return it
    raise TypeError(
        "expected a transformers tokenizer that is backed by tokenizers, tiktoken, Tekken or "
        f"SentencePiece, not a {type(tokenizer).__name__}; Vocabulary takes each token's bytes, "
        "and its from_tokenizer_json and from_gguf read files"
    )


def _check_decodes_alike(tokenizer: Any, processor: Any) -> None:
    """Some wrappers renumber SentencePiece's tokens, or trim the text that it decodes."""
    sample = [*processor.encode("The cat sat"), processor.piece_to_id("▁")]
    if tokenizer.decode(sample, skip_special_tokens=True) != processor.decode(sample):
        raise TypeError(
            f"a {type(tokenizer).__name__} does not decode as its SentencePiece model does, so the "
            "bytes of its tokens cannot be known; load the model's tokenizer.json instead"
        )


def eos_token_of(tokenizer: Any) -> int | None:
    """SentencePiece gives -1 where others give `None`."""
    token: int | None = tokenizer.eos_token_id
    return None if token is None or token < 0 else token


def is_tiktoken(source: object) -> bool:
    return hasattr(source, "decode_single_token_bytes")


def is_tekken(source: object) -> bool:
    return hasattr(source, "id_to_byte_piece")


def is_sentencepiece(source: object) -> bool:
    return hasattr(source, "serialized_model_proto")


def read_tiktoken(encoding: Any) -> tuple[list[bytes | None], dict[str, int]]:
    """Each token's bytes, and the ids of the special tokens by name."""
    tokens: list[bytes | None] = [None] * encoding.n_vocab
    for token in range(encoding.n_vocab):
        with suppress(KeyError):  # Ids have gaps.
            tokens[token] = encoding.decode_single_token_bytes(token)
    names = encoding.special_tokens_set
    return tokens, {name: encoding.encode(name, allowed_special="all")[0] for name in names}


def added_to_tiktoken(tokenizer: Any, encoding: Any) -> dict[str, int]:
    """The special tokens that a wrapper has given to ids which its encoding does not use."""
    names: dict[str, int] = {}
    for name, token in getattr(tokenizer, "get_added_vocab", dict)().items():
        try:
            encoding.decode_single_token_bytes(token)
        except KeyError:
            names[name] = token
    return names


def read_sentencepiece(processor: Any) -> tuple[list[bytes | None], dict[str, int]]:
    """Each token's bytes, and the ids of the special tokens by name."""
    tokens: list[bytes | None] = []
    names: dict[str, int] = {}
    for token, piece in enumerate(processor.id_to_piece(list(range(len(processor))))):
        if processor.is_byte(token):
            tokens.append(bytes.fromhex(piece.removeprefix("<0x").removesuffix(">")))
        else:
            tokens.append(None if processor.is_unused(token) else piece.replace("▁", " ").encode())
        if processor.is_control(token) or processor.is_unknown(token):
            names[piece] = token
    return tokens, names


def first_pieces(processor: Any, tokens: list[bytes | None]) -> dict[int, bytes | None]:
    """What SentencePiece leaves of each token that has a leading space, when it comes first."""
    spaced = [token for token, text in enumerate(tokens) if text and text.startswith(b" ")]
    first = {token: processor.decode([token]).encode() for token in spaced}
    # A model that removes extra whitespace goes on to strip the token after a lone space.
    return {
        token: text if text or processor.decode([token, token]) else None
        for token, text in first.items()
    }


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
