"""One SGLang request's place in its grammar."""

from contextlib import suppress
from typing import Any, Self

import torch
from sglang.srt.constrained.base_grammar_backend import BaseGrammarObject, GrammarRow
from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend

from maskwright import Grammar, InternalError, MaskBatch, MatchError, apply_masks, fill_masks
from maskwright.hosts._sequence import ServedSequence
from maskwright.hosts._step_masks import StepMasks


def _is_nvidia(device: object) -> bool:
    # torch calls AMD's GPUs `cuda` too.
    return str(device).startswith("cuda") and torch.version.hip is None


class HostMasks:
    """Our kernel on NVIDIA's GPUs, and SGLang's own ways on other devices.

    Speculation asks for masks on the CPU, which SGLang reads and then moves itself.
    """

    set_token_filter = staticmethod(XGrammarGrammarBackend.set_token_filter)

    @staticmethod
    def allocate_vocab_mask(vocab_size: int, batch_size: int, device: Any) -> Any:
        if _is_nvidia(device):
            return StepMasks(batch_size, -(-vocab_size // 32))
        return XGrammarGrammarBackend.allocate_vocab_mask(vocab_size, batch_size, device)

    @staticmethod
    def move_vocab_mask(vocab_mask: Any, device: Any) -> Any:
        if isinstance(vocab_mask, StepMasks):
            return vocab_mask.to_batch()
        return XGrammarGrammarBackend.move_vocab_mask(vocab_mask, device)

    @staticmethod
    def apply_vocab_mask(logits: torch.Tensor, vocab_mask: Any) -> None:
        if isinstance(vocab_mask, MaskBatch) or _is_nvidia(logits.device):
            apply_masks(logits, vocab_mask)
        else:
            XGrammarGrammarBackend.apply_vocab_mask(logits, vocab_mask)


class MaskwrightGrammar(ServedSequence, HostMasks, BaseGrammarObject):
    def __init__(self, grammar: Grammar, kind: str, source: str) -> None:
        super().__init__(grammar.matcher())
        self.grammar = grammar
        self.kind = kind
        self.source = source

    def fill_vocab_mask(self, vocab_mask: Any, idx: int) -> None:
        if isinstance(vocab_mask, StepMasks):
            vocab_mask.assign(idx, self)
        else:
            self.fill_row(vocab_mask, idx)

    def accept_token(self, token: int) -> None:
        if not (self.try_accept_tokens([token]) or self.is_terminated()):
            raise ValueError(self.failure or f"the grammar does not allow token {token} here")

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        if self.is_terminated() or not self.accept_all(tokens):
            return False
        if tokens:
            self.current_token = tokens[-1]
        return True

    @staticmethod
    def fill_vocab_mask_batched(entries: list[GrammarRow], vocab_mask: Any) -> None:
        matchers = [
            grammar.matcher for _, grammar in entries if isinstance(grammar, MaskwrightGrammar)
        ]
        if isinstance(vocab_mask, torch.Tensor) and len(matchers) == len(vocab_mask):
            # After a failure, filling row by row finds the request that is to blame.
            with suppress(MatchError, InternalError):
                fill_masks(matchers, vocab_mask)
                return
        BaseGrammarObject.fill_vocab_mask_batched(entries, vocab_mask)

    def copy(self) -> Self:
        """Starts a new sequence, which is what SGLang's cache means by a copy."""
        return type(self)(self.grammar, self.kind, self.source)

    def memory_size_bytes(self) -> int:
        return self.grammar.size_bytes
