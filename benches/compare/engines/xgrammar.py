"""XGrammar, reading schemas as the specification does: objects are open unless they are closed."""

from functools import partial
from typing import cast

import torch
import xgrammar

from compare.engines.base import Call, Engine, Masks, Matcher
from compare.tokenizer import Tokenizer


class XGrammar(Engine):
    name = "XGrammar"
    package = "xgrammar"
    is_dynamic = False

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        tokens = [text or b"" for text in tokenizer.tokens]
        compiler = xgrammar.GrammarCompiler(
            xgrammar.TokenizerInfo(tokens, stop_token_ids=tokenizer.stop_token),
            max_threads=1,
            # Under any limit, it would cache no dynamic grammar.
            cache_limit_bytes=-1 if self.is_dynamic else 2**31,
            enable_dynamic_compilation=self.is_dynamic,
        )
        json_schema = partial(compiler.compile_json_schema, strict_mode=False)
        self._tensor = torch.from_numpy(self.row)[None]
        self.compilers = {
            "json_schema": json_schema,
            "json_schema_in_any_order": partial(json_schema, any_order=True),
            "regex": compiler.compile_regex,
            "gbnf": compiler.compile_grammar,
            "lark": compiler.compile_lark,
            "structural_tag": compiler.compile_structural_tag,
        }

    def start(self, grammar: xgrammar.CompiledGrammar) -> Matcher:
        return self.bind(xgrammar.GrammarMatcher(grammar))

    def bind(self, matcher: xgrammar.GrammarMatcher) -> Matcher:
        fill_mask = partial(matcher.fill_next_token_bitmask, self._tensor)
        return Matcher(matcher, fill_mask, matcher.accept_token, matcher.is_completed)

    def cloning(self, matcher: xgrammar.GrammarMatcher) -> Call:
        return cast(Call, matcher.fork)

    def rolling_back(self, matcher: xgrammar.GrammarMatcher, tokens: list[int]) -> Call:
        def call() -> None:
            for token in tokens:
                matcher.accept_token(token)
            matcher.rollback(len(tokens))

        return call

    def drafting(
        self, matcher: xgrammar.GrammarMatcher, branches: list[list[int]], masks: Masks
    ) -> Call:
        # Node 0 is the root, whose token is not read. Each node names a child and a sibling, or -1.
        tokens, children, siblings = [0], [1], [-1]
        for number, branch in enumerate(branches, 1):
            first, end = len(tokens), len(tokens) + len(branch)
            tokens += branch
            children += [*range(first + 1, end), -1]
            siblings += [end if number < len(branches) else -1] + [-1] * (len(branch) - 1)
        tree = map(torch.tensor, (children, siblings, tokens))
        return partial(matcher.traverse_draft_tree, *tree, torch.from_numpy(masks))

    def forcing(self, matcher: xgrammar.GrammarMatcher) -> Call:
        return cast(Call, matcher.find_jump_forward_tokens)

    def applying(self, logits: torch.Tensor, masks: Masks) -> Call:
        return partial(xgrammar.apply_token_bitmask_inplace, logits, torch.from_numpy(masks))

    def batching(self, matchers: list[xgrammar.GrammarMatcher], masks: Masks, threads: int) -> Call:
        fill = xgrammar.BatchGrammarMatcher(threads).batch_fill_next_token_bitmask
        return partial(fill, matchers, torch.from_numpy(masks))


class XGrammarDynamic(XGrammar):
    """Compiles far sooner, and works out each state's mask when it is first needed."""

    name = "XGrammar, dynamic"
    is_dynamic = True
