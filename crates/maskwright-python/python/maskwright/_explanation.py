"""What a constraint became, as `Grammar.explain` returns it."""

from dataclasses import dataclass, field
from typing import Literal

from maskwright._errors import Location


@dataclass(frozen=True, slots=True)
class Offer:
    """One alternative for a JSON value."""

    kind: Literal["any", "literal", "number", "string", "array", "object", "repeated", "omitted"]
    """A `repeated` one is the same as an earlier place, and an `omitted` one stands for many."""
    text: str
    """A literal's JSON text, or else words such as `integer from 1 to 5`."""
    members: list["Member"]
    """An object's keys, in the order in which they are offered, or an array's items."""


@dataclass(frozen=True, slots=True)
class Member:
    """A place inside an object or an array, with the values that it may hold."""

    slot: Literal["key", "other_keys", "item", "other_items", "omitted"]
    name: str | int | None
    """The key, words that describe the other keys, or the item's index."""
    is_required: bool
    offers: list[Offer]


@dataclass(frozen=True, slots=True)
class ExplainedSchema:
    """The values of one JSON Schema."""

    name: str
    """How the rules refer to it, such as `arguments of "weather"`."""
    location: Location
    offers: list[Offer]


@dataclass(frozen=True, slots=True)
class ExplainedRule:
    """One rule of a grammar, with its classes spelled out."""

    name: str
    body: str
    states: int | None
    """The size of its automaton, if it became one."""


@dataclass(frozen=True, slots=True)
class Note:
    """A part of a constraint that no output uses, was read loosely, or constrains nothing."""

    kind: Literal["dropped", "loose", "annotation"]
    location: Location
    message: str


@dataclass(frozen=True, slots=True)
class Explanation:
    """What a constraint became. Printing it gives what `maskwright explain` does."""

    rules: list[ExplainedRule]
    """The rules of the text, the start first. There are none for a bare JSON Schema."""
    schemas: list[ExplainedSchema]
    """The JSON Schema, or those that the rules refer to."""
    notes: list[Note]
    is_truncated: bool
    """Whether something is missing here because the constraint is large. It is enforced in full."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text
