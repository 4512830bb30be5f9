"""llguidance, with its JSON slices, no logging, and masks written through a raw pointer."""

from functools import partial
from typing import cast

import llguidance.torch
import torch
from llguidance import LLExecutor, LLMatcher, LLTokenizer
from llguidance.tiktoken import lltokenizer_from_encoding

from compare.engines.base import Call, Engine, Masks, Matcher
from compare.tokenizer import Tokenizer


class Llguidance(Engine):
    name = "llguidance"
    package = "llguidance"
    has_caches = False

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        load = LLTokenizer if isinstance(tokenizer.source, str) else lltokenizer_from_encoding
        self._tokenizer = load(
            tokenizer.source, eos_token=tokenizer.stop_token, slices=LLTokenizer.json_slices()
        )
        self._row_span = (self.row.ctypes.data, self.row.nbytes)
        self.compilers = {
            # Its own `grammar_from_json_schema` would parse the schema once more.
            "json_schema": lambda text: self._compile(f'{{"grammars":[{{"json_schema":{text}}}]}}'),
            "regex": lambda text: self._compile(LLMatcher.grammar_from_regex(text)),
            "lark": self._compile,
            "llguidance_lark": self._compile,
        }

    def _compile(self, grammar: str) -> LLMatcher:
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())
        return matcher

    def start(self, grammar: LLMatcher) -> Matcher:
        # A copy would have to build again the lexer states that earlier sequences reached.
        if not grammar.reset():
            raise ValueError(grammar.get_error())
        return self.bind(grammar)

    def bind(self, matcher: LLMatcher) -> Matcher:
        fill_mask = partial(matcher.unsafe_compute_mask_ptr, *self._row_span)
        return Matcher(matcher, fill_mask, matcher.consume_token, matcher.is_accepting)

    def cloning(self, matcher: LLMatcher) -> Call:
        return cast(Call, matcher.deep_copy)

    def rolling_back(self, matcher: LLMatcher, tokens: list[int]) -> Call:
        def call() -> None:
            matcher.consume_tokens(tokens)
            matcher.rollback(len(tokens))

        return call

    def drafting(self, matcher: LLMatcher, branches: list[list[int]], masks: Masks) -> Call:
        """It has no call for a tree, so this rolls back after each branch."""
        addresses, size = [row.ctypes.data for row in masks], masks[0].nbytes

        def call() -> None:
            rows = iter(addresses)
            matcher.unsafe_compute_mask_ptr(next(rows), size)
            for branch in branches:
                for token in branch:
                    matcher.consume_token(token)
                    matcher.unsafe_compute_mask_ptr(next(rows), size)
                matcher.rollback(len(branch))

        return call

    def forcing(self, matcher: LLMatcher) -> Call:
        return cast(Call, matcher.compute_ff_tokens)

    def applying(self, logits: torch.Tensor, masks: Masks) -> Call:
        apply = llguidance.torch.apply_token_bitmask_inplace
        return partial(apply, logits, torch.from_numpy(masks))

    def batching(self, matchers: list[LLMatcher], masks: Masks, threads: int) -> Call:
        jobs = [(matcher, row) for row, matcher in enumerate(matchers)]
        fill = LLExecutor(threads).unsafe_compute_mask_ptr
        return partial(fill, jobs, masks.ctypes.data, masks[0].nbytes, len(masks))
