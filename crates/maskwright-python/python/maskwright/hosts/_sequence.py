"""One request's matcher, as a server's scheduler needs it."""

import logging
from typing import Any

from maskwright import InternalError, Matcher, MatchError

_logger = logging.getLogger(__name__)


class ServedSequence:
    """A matcher whose steps never raise, since that would end the scheduler and all its requests.

    Once a step fails, as one that goes over a limit does, every token is refused. The host then
    ends this request alone with an error.
    """

    def __init__(self, matcher: Matcher) -> None:
        super().__init__()
        self.matcher = matcher
        self.failure: Exception | None = None

    def is_terminated(self) -> bool:
        return self.failure is None and self.matcher.is_stopped()

    def rollback(self, count: int) -> None:
        if self.failure is None:
            self.matcher.rollback(count)

    def fill_row(self, masks: Any, row: int) -> None:
        try:
            self.matcher.fill_mask(masks, row)
        except (MatchError, InternalError) as error:
            self._fail(error)
            # A panic may leave the row empty, which gives NaNs. Any pick will be refused.
            masks[row] = -1

    def accept_all(self, tokens: list[int]) -> bool:
        try:
            return self.failure is None and self.matcher.accept_all(tokens)
        except (MatchError, InternalError) as error:
            self._fail_unless_out_of_range(error)
            return False

    def acceptable_prefix(self, tokens: list[int]) -> list[int]:
        try:
            return tokens[: self.matcher.acceptable_prefix(tokens)] if self.failure is None else []
        except (MatchError, InternalError) as error:
            self._fail_unless_out_of_range(error)
            return []

    def _fail_unless_out_of_range(self, error: Exception) -> None:
        # A draft model may have more tokens than the target, and a refused draft is routine.
        if not (isinstance(error, MatchError) and error.kind == "token_out_of_range"):
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self.failure is None:
            _logger.error("Maskwright is ending a request: %s", error)
            self.failure = error
