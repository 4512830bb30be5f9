"""One SGLang request's place in its grammar."""

from contextlib import suppress
from typing import Any, Self

from sglang.srt.constrained.base_grammar_backend import BaseGrammarObject, GrammarRow
from sglang.srt.constrained.xgrammar_backend import XGrammarGrammarBackend

from maskwright import Grammar, InternalError, MatchError, fill_masks
from maskwright.hosts._sequence import ServedSequence


class HostMasks:
    """SGLang's own ways to handle masks on each device. They depend only on the masks' layout."""

    allocate_vocab_mask = staticmethod(XGrammarGrammarBackend.allocate_vocab_mask)
    move_vocab_mask = staticmethod(XGrammarGrammarBackend.move_vocab_mask)
    apply_vocab_mask = staticmethod(XGrammarGrammarBackend.apply_vocab_mask)
    set_token_filter = staticmethod(XGrammarGrammarBackend.set_token_filter)


class MaskwrightGrammar(ServedSequence, HostMasks, BaseGrammarObject):
    def __init__(self, grammar: Grammar, kind: str, source: str) -> None:
        super().__init__(grammar.matcher())
        self.grammar = grammar
        self.kind = kind
        self.source = source

    fill_vocab_mask = ServedSequence.fill_row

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
        if len(matchers) == vocab_mask.shape[0]:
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
