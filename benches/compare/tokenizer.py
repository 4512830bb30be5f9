"""The vocabularies that the engines are measured on."""

import base64
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from unittest.mock import patch

import tiktoken
import tokenizers
from huggingface_hub import hf_hub_download
from tiktoken_ext import openai_public

import maskwright
from compare import REPOSITORY


@dataclass(frozen=True)
class Tokenizer:
    name: str
    tokens: list[bytes | None]
    """Each token's text, by id. Special tokens have none."""
    stop_token: int
    encode: Callable[[str], list[int]]
    source: tiktoken.Encoding | str
    """An encoding, or the text of a `tokenizer.json`, for an engine that embeds the encoder."""

    @classmethod
    def named(cls, name: str) -> Self:
        return cls._o200k() if name == "o200k" else cls._from_hub(name)

    @classmethod
    def _o200k(cls) -> Self:
        lines = _crate("tiktoken-rs").joinpath("assets/o200k_base.tiktoken").read_text()
        pairs = map(str.split, lines.splitlines())
        ranks = {base64.b64decode(text): int(rank) for text, rank in pairs}
        # tiktoken knows the pattern, but would download the ranks.
        with patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
            definition = openai_public.o200k_base()
        del definition["special_tokens"][openai_public.ENDOFPROMPT]
        encoding = tiktoken.Encoding(**definition)
        tokens = [*ranks, *[None] * (encoding.n_vocab - len(ranks))]
        return cls("o200k", tokens, encoding.eot_token, encoding.encode_ordinary, encoding)

    @classmethod
    def _from_hub(cls, model: str) -> Self:
        text = Path(hf_hub_download(model, "tokenizer.json")).read_text()
        config = json.loads(Path(hf_hub_download(model, "tokenizer_config.json")).read_text())
        vocabulary = maskwright.Vocabulary.from_tokenizer_json(
            text, stop_tokens=config["eos_token"]
        )
        tokens = [vocabulary.token_bytes(token) for token in range(vocabulary.width)]
        encoder = tokenizers.Tokenizer.from_str(text)

        def encode(text: str) -> list[int]:
            return list(encoder.encode(text, add_special_tokens=False).ids)

        return cls(model, tokens, vocabulary.stop_tokens[0], encode, text)

    def can_spell(self, text: str) -> bool:
        """Some vocabularies lack bytes, and some encoders add or normalize text."""
        pieces = (self.tokens[token] or b"" for token in self.encode(text))
        return b"".join(pieces) == text.encode(errors="surrogatepass")


def _crate(name: str) -> Path:
    command = ["cargo", "metadata", "--format-version=1", "--locked"]
    packages = json.loads(subprocess.check_output(command, cwd=REPOSITORY))["packages"]
    return next(Path(it["manifest_path"]).parent for it in packages if it["name"] == name)
