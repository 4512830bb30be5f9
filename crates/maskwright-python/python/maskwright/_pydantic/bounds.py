"""Patterns for numbers and times that are written inside a string, where `minimum` does not reach.

Each is a look-ahead, so that bounds can be joined and put before a pattern for the syntax.
"""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple


class Bound(NamedTuple):
    value: Any
    is_lower: bool
    is_inclusive: bool


_PYDANTIC_NAMES = ("gt", "ge", "lt", "le")
JSON_NAMES = ("exclusiveMinimum", "minimum", "exclusiveMaximum", "maximum")
JSON_NAME_OF = dict(zip(_PYDANTIC_NAMES, JSON_NAMES, strict=True))


def bounds_of(schema: Mapping[str, Any], names: tuple[str, ...] = _PYDANTIC_NAMES) -> list[Bound]:
    return [
        Bound(schema[name], is_lower=index < 2, is_inclusive=index % 2 == 1)
        for index, name in enumerate(names)
        if schema.get(name) is not None
    ]


def number_within(bounds: list[Bound]) -> str:
    """For a number with no exponent and no leading zero. It is never a negative zero."""
    pattern = r"(?!-0(?:\.0*)?$)"
    for bound in bounds:
        value = Decimal(str(bound.value))
        if not value.is_finite():
            continue
        digits = f"{value.copy_abs():f}"
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        # Among negative numbers, a lower bound is an upper bound on the magnitude.
        if value < 0:
            pattern += _within("-", bound._replace(value=digits, is_lower=not bound.is_lower))
        else:
            pattern += _within("", bound._replace(value=digits))
    return pattern


def text_within(bounds: list[Bound]) -> str:
    """For ISO dates and times, whose bounds are texts of the same layout."""
    return "".join(_within("", bound) for bound in bounds)


def _within(sign: str, bound: Bound) -> str:
    # To be at most a value is not to be above it.
    above = "|".join(_beginnings_above(bound.value, bound.is_inclusive == bound.is_lower))
    return f"(?{'=' if bound.is_lower else '!'}{sign}(?:{above}))"


def _beginnings_above(text: str, or_equal: bool) -> Iterator[str]:
    """How greater texts begin. For `25.5`: `\\d{3}`, `[3-9]\\d`, `2[6-9]`, `25\\.[6-9]` and so on."""
    whole, point, _ = text.partition(".")
    literal = [r"\." if character == "." else character for character in text]
    yield rf"\d{{{len(whole) + 1}}}"
    for at, character in enumerate(text):
        if character in "012345678":
            rest = re.sub(r"\d", r"\\d", whole[at + 1 :])
            yield f"{''.join(literal[:at])}[{int(character) + 1}-9]{rest}"
    nonzero_decimals = "0*[1-9]" if point else r"\.0*[1-9]"
    yield "".join(literal) + ("" if or_equal else nonzero_decimals)
