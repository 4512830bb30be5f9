"""All that the processor knows of one call of `generate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray

from maskwright import Grammar, MaskBatch, apply_masks
from maskwright.hosts.transformers._rows import Ids, Rows

Bitmasks = NDArray[np.uint32]


@dataclass(frozen=True)
class Settings:
    grammars: Sequence[Grammar]
    """One for all the prompts, or one for each."""
    stop_tokens: Sequence[int]
    max_tokens: int | None
    rows_per_prompt: int | None = None
    """Its beams or its samples, if that is known."""
    temperature: float | None = None
    """`None` unless tokens are known to be sampled."""


class Generation:
    """Masks each row by what it has generated since the prompt, never by its index or the step."""

    def __init__(self, settings: Settings, prompts: Ids) -> None:
        self._settings = settings
        self._prompts = {prompt.tobytes() for prompt in prompts}
        self._prompt_length = prompts.shape[1]
        self._ids = prompts
        # By length, the rows whose next token the budget overruled. A later step at the same length
        # replaces an earlier one, which was a draft.
        self._overruled: dict[int, set[tuple[int, bytes]]] = {}
        self._start_rows(len(prompts))

    def _start_rows(self, count: int) -> None:
        settings = self._settings
        given = len(settings.grammars)
        self._groups = ceil(count / settings.rows_per_prompt) if settings.rows_per_prompt else given
        if count % given or given not in (1, self._groups):
            raise ValueError(f"expected one grammar or one for each prompt, not {given}")
        grammars = [it for it in settings.grammars for _ in range(count // given)]
        self._rows = Rows(grammars, settings.stop_tokens, settings.max_tokens)
        has_budget = settings.max_tokens is not None
        self._unlimited = Rows(grammars, settings.stop_tokens, None) if has_budget else None

    def follow(self, ids: Ids) -> bool:
        """Moves to `ids`. Returns false if they cannot be a step of this generation."""
        prompts, tokens = np.hsplit(ids, [self._prompt_length])
        if not all(prompt.tobytes() in self._prompts for prompt in prompts):
            return False
        if len(ids) != len(self._rows):
            self._start_rows(len(ids))
        if self._unlimited is not None:
            self._unlimited.follow(tokens)
        # Refused tokens arrive one step at a time. In a leap, they are the rest of a longer prompt.
        is_next_step = ids.shape[1] == self._ids.shape[1] + 1
        self._ids = ids
        return self._rows.follow(tokens) or is_next_step

    def constrain(self, scores: torch.Tensor) -> torch.Tensor:
        masks = self._rows.masks()
        if self._unlimited is not None:
            self._note_overruled(scores, self._bits(masks), self._bits(self._unlimited.masks()))
        masked = _masked(scores, masks)

        # Earlier processors, such as a minimum length, may have forbidden all that the grammar
        # allows. The grammar outranks them, and its tokens become equally likely.
        is_empty = masked.amax(dim=1) <= torch.finfo(masked.dtype).min
        if is_empty.any():
            uniform = _masked(torch.zeros_like(scores), masks).log_softmax(dim=1)
            return torch.where(is_empty[:, None], uniform, masked)
        return masked

    def _bits(self, masks: MaskBatch) -> Bitmasks:
        bits = np.empty((len(masks), self._settings.grammars[0].vocabulary.mask_words), np.uint32)
        masks.fill(bits)
        return bits

    def _note_overruled(self, scores: torch.Tensor, masks: Bitmasks, unlimited: Bitmasks) -> None:
        overruled = self._overruled[self._ids.shape[1]] = set()
        is_narrowed = (masks != unlimited).any(axis=1) & self._rows.open_rows()
        for row in np.flatnonzero(is_narrowed).tolist():
            wanted, kept = _masked(scores[row], unlimited[row]), _masked(scores[row], masks[row])
            if _is_overruled(wanted, kept, self._settings.temperature):
                overruled.add(self._key(self._ids, row, self._ids.shape[1]))

    def shortened(self, sequences: Ids) -> list[bool]:
        prompts = sequences[:, : self._prompt_length]
        if len(sequences) % self._groups or {it.tobytes() for it in prompts} != self._prompts:
            raise ValueError(
                "expected all the sequences of the latest `generate`, prompts included"
            )
        steps = [(length, keys) for length, keys in self._overruled.items() if keys]
        return [
            any(self._key(sequences, row, length) in keys for length, keys in steps)
            for row in range(len(sequences))
        ]

    def _key(self, ids: Ids, row: int, length: int) -> tuple[int, bytes]:
        """Names a row's beginning, wherever beam search has moved it among those of its prompt."""
        return row * self._groups // len(ids), ids[row, :length].tobytes()


def _masked(scores: torch.Tensor, masks: MaskBatch | Bitmasks) -> torch.Tensor:
    """A copy, since transformers goes on using the scores that it passes."""
    masked = scores.clone(memory_format=torch.contiguous_format)
    apply_masks(masked, masks)
    return masked


def _is_overruled(wanted: torch.Tensor, kept: torch.Tensor, temperature: float | None) -> bool:
    """Whether the model's first choice is gone or, if it samples, most of the probability."""
    if kept.max() < wanted.max():
        return True
    if temperature is None:
        return False
    return bool((wanted / temperature).softmax(dim=0)[kept.isneginf()].sum() > 0.5)
