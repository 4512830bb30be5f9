"""outlines-core, for regexes, with masks written through a raw pointer."""

from functools import partial

from outlines_core import Guide, Index, Vocabulary

from compare.engines.base import Engine, Matcher
from compare.tokenizer import Tokenizer


class OutlinesCore(Engine):
    name = "outlines-core"
    package = "outlines-core"
    has_caches = False

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        ids: dict[bytes, list[int]] = {}
        for token, text in enumerate(tokenizer.tokens):
            if text:
                ids.setdefault(text, []).append(token)
        vocabulary = Vocabulary(tokenizer.stop_token, ids)
        self._row_span = (self.row.ctypes.data, self.row.size, self.row.itemsize)
        self.compilers = {"regex": lambda pattern: Index(pattern, vocabulary)}

    def start(self, grammar: Index) -> Matcher:
        return self.bind(Guide(grammar))

    def bind(self, matcher: Guide) -> Matcher:
        fill_mask = partial(matcher.write_mask_into, *self._row_span)
        accept = partial(matcher.advance, return_tokens=False)
        return Matcher(matcher, fill_mask, accept, matcher.is_finished)
