"""What can go wrong while loading, compiling or matching."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a constraint: a JSON Pointer, or else a line and column, counted from 1."""

    pointer: str | None = None
    line: int | None = None
    column: int | None = None
    resource: str | None = None
    """The URI of the resource that it is in, or `None` for the constraint itself."""


_ROOT = Location(pointer="")


class Error(ValueError):
    """Input that Maskwright refuses.

    `kind` is the Rust variant's name in snake case, such as `"budget_too_small"`, and `details`
    holds its fields, such as `{"max_tokens": 3, "needed": 4}`.
    """

    __module__ = "maskwright"

    def __init__(
        self, message: str, kind: str = "other", details: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.details = details or {}


class CompileError(Error):
    """A constraint could not be compiled. `location` says where the problem is."""

    __module__ = "maskwright"

    def __init__(
        self,
        message: str,
        kind: str = "other",
        details: dict[str, Any] | None = None,
        location: Location = _ROOT,
    ) -> None:
        super().__init__(message, kind, details)
        self.location = location


class MatchError(Error):
    """A matcher was misused or gave up. Its position in the text is unchanged."""

    __module__ = "maskwright"


class VocabularyError(Error):
    """A vocabulary could not be loaded."""

    __module__ = "maskwright"


class InternalError(RuntimeError):
    """Rust panicked, which is a bug. A matcher that was in use refuses all further calls."""

    __module__ = "maskwright"
