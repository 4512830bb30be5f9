"""Keeps a matcher at the end of each row, however the rows change between steps."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from maskwright import Grammar, Mask, MaskBatch

Ids: TypeAlias = NDArray[np.int64]


class Rows:
    """Follows generated tokens that may have grown, shrunk or been reordered since the last step.

    A row may hold a token that its grammar refuses: padding, a beam without a chance, or a draft
    that is about to be rejected. Such a row is allowed nothing but to stop.
    """

    def __init__(
        self, grammars: Sequence[Grammar], stop_tokens: Sequence[int], max_tokens: int | None
    ) -> None:
        self._matchers = [it.matcher(max_tokens, stop_tokens=stop_tokens) for it in grammars]
        self._tokens: Ids = np.empty((len(grammars), 0), np.int64)
        only_stop = np.zeros(grammars[0].vocabulary.mask_words, np.uint32)
        for token in stop_tokens:
            only_stop[token >> 5] |= np.uint32(1 << (token & 31))
        self._only_stop = Mask(only_stop)

    def __len__(self) -> int:
        return len(self._matchers)

    def follow(self, tokens: Ids) -> bool:
        """Moves to `tokens`. Returns whether every token that is new in its row was accepted."""
        previous, self._tokens = self._tokens, tokens.copy()
        all_accepted = True
        for matcher, row, old_row in zip(self._matchers, tokens, previous, strict=True):
            refused_at = matcher.move_to(row)
            if refused_at < len(row):
                all_accepted &= np.array_equal(row[: refused_at + 1], old_row[: refused_at + 1])
        return all_accepted

    def open_rows(self) -> NDArray[np.bool_]:
        """Which rows have had no token refused."""
        return np.array([it.token_count() == self._tokens.shape[1] for it in self._matchers])

    def masks(self) -> MaskBatch:
        rows = zip(self._matchers, self.open_rows(), strict=True)
        return MaskBatch(matcher if is_open else self._only_stop for matcher, is_open in rows)
