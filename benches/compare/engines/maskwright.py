"""Maskwright, with its defaults but for open objects, which the corpus's labels assume."""

import os
from dataclasses import dataclass
from functools import partial

import torch

import maskwright
from compare.engines.base import Call, Engine, Masks, Matcher
from compare.tokenizer import Tokenizer


@dataclass(frozen=True)
class _Budgeted:
    """Stands in for a grammar, and gives each of its matchers a budget."""

    grammar: maskwright.Grammar
    max_tokens: int

    def matcher(self) -> maskwright.Matcher:
        return self.grammar.matcher(self.max_tokens)


class Maskwright(Engine):
    name = "Maskwright"
    package = "maskwright"

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        vocabulary = maskwright.Vocabulary(
            tokenizer.tokens, tokenizer.stop_token, encode=tokenizer.encode
        )
        compiler = maskwright.Compiler(vocabulary)
        json_schema = partial(compiler.json_schema, close_objects=False)
        self.compilers = {
            "json_schema": json_schema,
            "json_schema_in_any_order": partial(json_schema, key_order="any"),
            "json_schema_with_budget": lambda it: _Budgeted(json_schema(it[0]), it[1]),
            "regex": compiler.regex,
            "choice": compiler.choice,
            "gbnf": compiler.gbnf,
            "lark": compiler.lark,
            "structural_tag": compiler.structural_tag,
        }

    @classmethod
    def version(cls) -> str:
        return f"{cls.package} {maskwright.__version__}"

    def start(self, grammar: maskwright.Grammar | _Budgeted) -> Matcher:
        return self.bind(grammar.matcher())

    def bind(self, matcher: maskwright.Matcher) -> Matcher:
        fill_mask = partial(matcher.fill_mask, self.row)
        return Matcher(matcher, fill_mask, matcher.accept, matcher.can_stop)

    def cloning(self, matcher: maskwright.Matcher) -> Call:
        return matcher.clone

    def rolling_back(self, matcher: maskwright.Matcher, tokens: list[int]) -> Call:
        def call() -> None:
            matcher.accept_all(tokens)
            matcher.rollback(len(tokens))

        return call

    def drafting(
        self, matcher: maskwright.Matcher, branches: list[list[int]], masks: Masks
    ) -> Call:
        tree: list[tuple[int, int | None]] = []
        for branch in branches:
            for depth, token in enumerate(branch):
                tree.append((token, len(tree) - 1 if depth else None))
        root, nodes = masks[0], masks[1:]

        def call() -> None:
            matcher.fill_mask(root)
            matcher.fill_draft_masks(tree, nodes)

        return call

    def forcing(self, matcher: maskwright.Matcher) -> Call:
        return matcher.forced_tokens

    def applying(self, logits: torch.Tensor, masks: Masks) -> Call:
        return partial(maskwright.apply_masks, logits, masks)

    def batching(self, matchers: list[maskwright.Matcher], masks: Masks, threads: int) -> Call:
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # Read at a process's first large batch.
        return partial(maskwright.fill_masks, matchers, masks)
