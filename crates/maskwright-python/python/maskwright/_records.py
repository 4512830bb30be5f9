"""Plain values that pass to and from the native module."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias


class DraftNode(NamedTuple):
    """A token in a tree of drafts."""

    token: int
    parent: int | None = None
    """The index of the earlier node that it follows, or `None` after the accepted text."""


@dataclass(frozen=True, slots=True)
class CacheStats:
    """How a compiler's caches are doing."""

    hits: int
    """Requests that were answered without compiling."""
    misses: int
    """Requests that were compiled, successfully or not."""
    grammars: int
    """Grammars in the cache now."""
    bytes: int
    """The size of all the caches together."""
    mask_hits: int = 0
    """Masks that were found in the mask cache. A matcher reports its lookups 64 at a time, and the
    rest when it is freed."""
    mask_misses: int = 0
    """Masks that were looked up and had to be computed."""
    lexeme_mask_hits: int = 0
    """Masks of single strings, numbers and terminals that were found in the cache which all
    grammars share. They are looked up to compute a mask."""
    lexeme_mask_misses: int = 0
    """Those that had to be computed, by a scan of the vocabulary. These are the slow steps."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call to a tool."""

    name: str
    arguments: str
    """The text of a JSON object, however the family writes its arguments."""
    input: str | None = None
    """The text given to a custom tool: the string argument named `input`."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A reply, read back."""

    reasoning: str
    content: str
    """The answer, or the text before the calls."""
    calls: list[ToolCall]
    """The calls that were written to their end."""
    unfinished_call: ToolCall | None
    """A call that the reply broke off in. Its arguments may not be JSON: never act on it."""
    end: Literal["complete", "cut_off", "malformed"]
    """Whether the reply is whole. Free text may end anywhere, so only the host knows its fate."""
    is_reasoning_cut: bool = False
    """Whether the reasoning used up its budget. Only a parser that is fed tokens can tell."""


@dataclass(frozen=True, slots=True)
class Reasoning:
    """More of the reasoning."""

    text: str


@dataclass(frozen=True, slots=True)
class Content:
    """More of the content."""

    text: str


@dataclass(frozen=True, slots=True)
class CallStarted:
    """A call begins. `index` counts the reply's calls from 0."""

    index: int
    name: str


@dataclass(frozen=True, slots=True)
class Arguments:
    """More of a call's arguments. The pieces add up to a JSON object."""

    index: int
    json: str


@dataclass(frozen=True, slots=True)
class CallEnded:
    """A call is whole."""

    index: int


ReplyEvent: TypeAlias = Reasoning | Content | CallStarted | Arguments | CallEnded
"""The next part of a reply. No text in it is empty or splits a character."""
