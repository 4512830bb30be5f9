"""Reads the tokenizers that servers load, which are not all transformers'."""

from collections.abc import Iterable
from typing import Any

from maskwright import Vocabulary, VocabularyOptions
from maskwright._tokenizers import is_tiktoken


def served_vocabulary(tokenizer: Any, stop_tokens: Iterable[int], logits_width: int) -> Vocabulary:
    """Adds the tokenizer's own end of sequence to `stop_tokens`, since servers stop at it too."""
    options = VocabularyOptions(
        stop_tokens={*stop_tokens, tokenizer.eos_token_id} - {None}, logits_width=logits_width
    )
    # SGLang has a wrapper of its own for tiktoken, and vLLM has one for Mistral's tokenizers.
    if is_tiktoken(getattr(tokenizer, "tokenizer", None)):
        return Vocabulary.from_tiktoken(tokenizer.tokenizer, **options)
    unwrapped = getattr(tokenizer, "transformers_tokenizer", tokenizer)
    return Vocabulary.from_transformers(unwrapped, **options)
