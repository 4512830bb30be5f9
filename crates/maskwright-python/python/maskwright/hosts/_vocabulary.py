"""Reads the tokenizers that servers load, which are not all transformers'."""

from collections.abc import Iterable
from typing import Any

from maskwright import Vocabulary
from maskwright._tokenizers import eos_token_of


def served_vocabulary(tokenizer: Any, stop_tokens: Iterable[int], logits_width: int) -> Vocabulary:
    """Adds the tokenizer's own end of sequence to `stop_tokens`, since servers stop at it too.

    vLLM and SGLang decode a reply together with the last tokens of its prompt, and then cut those
    off. So the reply's first token keeps its leading space.
    """
    return Vocabulary.from_transformers(
        tokenizer,
        stop_tokens=[it for it in {*stop_tokens, eos_token_of(tokenizer)} if it is not None],
        first_token_bytes={},
        logits_width=logits_width,
    )
