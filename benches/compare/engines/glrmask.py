"""GLRMask. It has no rollback, drafts or batches: its guide says to copy states, and to loop."""

from functools import partial
from typing import cast

import glrmask

from compare.engines.base import Call, Engine, Masks, Matcher, UnsupportedError
from compare.tokenizer import Tokenizer


class GLRMask(Engine):
    name = "GLRMask"
    package = "glrmask"
    strategy = glrmask.MaskStrategy.AUTO

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        texts = {token: text for token, text in enumerate(tokenizer.tokens) if text}
        self._vocabulary = glrmask.Vocab.from_id_to_bytes(texts)
        self.compilers = {
            "json_schema": lambda text: self._compile(glrmask.Grammar.from_json_schema(text)),
            "lark": lambda text: self._compile(glrmask.Grammar.from_lark(text)),
        }

    def _compile(self, grammar: glrmask.Grammar) -> glrmask.Constraint:
        return grammar.compile(self._vocabulary, mask_strategy=self.strategy)

    def start(self, grammar: glrmask.Constraint) -> Matcher:
        return self.bind(grammar.start())

    def bind(self, matcher: glrmask.ConstraintState) -> Matcher:
        fill_mask = partial(matcher.fill_mask, self.row)
        return Matcher(matcher, fill_mask, matcher.commit_token, matcher.is_accepting)

    def cloning(self, matcher: glrmask.ConstraintState) -> Call:
        return cast(Call, matcher.copy)

    def rolling_back(self, matcher: glrmask.ConstraintState, tokens: list[int]) -> Call:
        return lambda: matcher.copy().commit_tokens(tokens)

    def drafting(
        self, matcher: glrmask.ConstraintState, branches: list[list[int]], masks: Masks
    ) -> Call:
        views = list(masks)

        def call() -> None:
            rows = iter(views)
            matcher.fill_mask(next(rows))
            for branch in branches:
                copy = matcher.copy()
                for token in branch:
                    copy.commit_token(token)
                    copy.fill_mask(next(rows))

        return call

    def forcing(self, matcher: glrmask.ConstraintState) -> Call:
        return lambda: matcher.copy().commit_forced_tokens()

    def batching(self, matchers: list[glrmask.ConstraintState], masks: Masks, threads: int) -> Call:
        if threads > 1:
            raise UnsupportedError
        jobs = list(zip(matchers, masks, strict=True))
        return lambda: [matcher.fill_mask(row) for matcher, row in jobs]


class GLRMaskTrie(GLRMask):
    """Compiles far sooner, and walks the vocabulary for each mask."""

    name = "GLRMask, trie"
    strategy = glrmask.MaskStrategy.TOKEN_TRIE
