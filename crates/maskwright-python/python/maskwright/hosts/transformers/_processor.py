"""The logits processor."""

import weakref
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessor

from maskwright import Grammar
from maskwright.hosts.transformers._caller import find_caller
from maskwright.hosts.transformers._generation import Generation, Settings
from maskwright.hosts.transformers._rows import Ids


class GrammarLogitsProcessor(LogitsProcessor):
    """Keeps what `generate` writes within a grammar, or within one grammar for each prompt.

    It serves greedy decoding, sampling, padded batches, beam search, prompt lookup and assistant
    models, for any number of calls.

    With `max_tokens`, every sequence ends, valid, within that many new tokens, or within the
    call's own limit if that is less. This can change what the model meant: ask `shortened`.
    `stop_tokens` replace the default, which is the vocabulary's and the call's `eos_token_id`.
    """

    supports_continuous_batching = False

    def __init__(
        self,
        grammar: Grammar | Iterable[Grammar],
        *,
        max_tokens: int | None = None,
        stop_tokens: Iterable[int] | None = None,
    ) -> None:
        grammars = list(grammar) if isinstance(grammar, Iterable) else [grammar]
        if not grammars or not all(isinstance(it, Grammar) for it in grammars):
            raise TypeError("expected a compiled Grammar, or a list with one for each prompt")
        self._vocabulary = grammars[0].vocabulary
        if any(it.vocabulary is not self._vocabulary for it in grammars):
            raise ValueError("the grammars must share one Vocabulary")

        self._adds_eos = stop_tokens is None
        stops = list(self._vocabulary.stop_tokens if stop_tokens is None else stop_tokens)
        for it in grammars:
            it.matcher(max_tokens, stop_tokens=stops)  # Refuses a budget that is too small.
        self._settings = Settings(grammars, [int(token) for token in stops], max_tokens)
        # By the identity of the caller's config, so that threads can share a processor.
        self._running: dict[int, Generation] = {}
        self._latest: Generation | None = None

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """Returns a copy of `scores` in which every token that is not allowed has -inf."""
        if input_ids.dim() != 2 or scores.dim() != 2 or len(input_ids) != len(scores):
            raise ValueError("expected a row of `input_ids` for each row of `scores`")
        ids, (config, is_drafting) = _as_ids(input_ids), find_caller()
        generation = self._running.get(id(config))
        if generation is None or not generation.follow(ids):
            # An assistant with a tokenizer of its own drafts freely.
            if is_drafting and (generation is not None or not self._covers(scores)):
                return scores
            generation = self._start(config, ids, scores)
        self._latest = generation
        return generation.constrain(scores)

    def shortened(self, output: Any) -> list[bool]:
        """For each sequence that the latest `generate` returned, whether the budget changed it.

        That is, whether it ever refused the model's first choice or, under sampling, tokens that
        held most of the probability. Such a sequence is valid, but may be wrong.
        """
        if self._latest is None:
            raise ValueError("this processor has not been used yet")
        return self._latest.shortened(_as_ids(getattr(output, "sequences", output)))

    def reset(self) -> None:
        """Makes the next ids the prompts. Only a hand-written decoding loop needs this."""
        self._running.pop(id(None), None)

    def _start(self, config: GenerationConfig | None, ids: Ids, scores: torch.Tensor) -> Generation:
        if not self._covers(scores):
            raise ValueError(
                f"the model has {scores.shape[1]} logits, but the vocabulary has "
                f"{self._vocabulary.width} tokens; check the tokenizer, or set `logits_width`"
            )
        settings = self._settings
        if config is not None:
            settings = self._settings_under(config, ids.shape[1])
            weakref.finalize(config, self._running.pop, id(config), None)
        generation = self._running[id(config)] = Generation(settings, ids)
        return generation

    def _settings_under(self, config: Any, prompt_length: int) -> Settings:
        stops, budget = set(self._settings.stop_tokens), self._settings.max_tokens
        if self._adds_eos and config.eos_token_id is not None:
            eos_tokens = torch.as_tensor(config.eos_token_id).flatten().tolist()
            stops.update(token for token in eos_tokens if 0 <= token < self._vocabulary.width)
        # `generate` sets `max_length` even if its caller gave no limit.
        limit = config.max_new_tokens or config.max_length and config.max_length - prompt_length
        return replace(
            self._settings,
            stop_tokens=sorted(stops),
            max_tokens=budget and min(budget, limit or budget),
            rows_per_prompt=max(config.num_beams or 1, config.num_return_sequences or 1),
            temperature=(config.temperature or 1.0) if config.do_sample else None,
        )

    def _covers(self, scores: torch.Tensor) -> bool:
        """Whether every token that a mask may count on has a logit."""
        missing = range(scores.shape[1], self._vocabulary.width)
        stops = self._settings.stop_tokens
        return not any(self._vocabulary.token_bytes(token) or token in stops for token in missing)


def _as_ids(ids: torch.Tensor) -> Ids:
    return np.array(torch.as_tensor(ids).numpy(force=True), np.int64, ndmin=2)
