"""`Decimal`, as a number or as a string."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from maskwright._pydantic.bounds import JSON_NAME_OF, bounds_of, number_within

_MOST_DIGITS = 36
"""As in a JSON number."""
_FLOAT_DIGITS = 15
"""Pydantic reads a JSON number through a float, which keeps this many digits."""


def decimal_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    number: dict[str, Any] = {"type": "number"}
    for name, keyword in JSON_NAME_OF.items():
        if schema.get(name) is not None and Decimal(str(schema[name])).is_finite():
            number[keyword] = float(schema[name])
    digits, places = schema.get("max_digits"), schema.get("decimal_places")
    if layouts := _layouts(digits, places):
        number["anyOf"] = [_number_in(*layout) for layout in layouts]
    if digits is not None and digits == places:
        number["not"] = {"const": 0}  # Pydantic counts its one digit as a whole one.

    if schema.get("multiple_of") is not None:
        # No pattern says this, so the value is a number, and small enough to be read exactly.
        step = Decimal(str(schema["multiple_of"]))
        limit = 10.0 ** (_FLOAT_DIGITS + min(0, int(step.normalize().as_tuple().exponent)))
        exact = {"exclusiveMinimum": -limit, "exclusiveMaximum": limit}
        return {**number, "multipleOf": float(step), "allOf": [exact]}

    texts = "|".join(_text_in(*layout) for layout in layouts or [(_MOST_DIGITS, _MOST_DIGITS)])
    pattern = f"^{number_within(bounds_of(schema))}-?(?:{texts})$"
    return {"anyOf": [number, {"type": "string", "pattern": pattern}]}


def _layouts(digits: int | None, places: int | None) -> list[tuple[int, int]]:
    """The most digits before and after the point, in each way that they can be shared out."""
    if places is not None:
        whole = _MOST_DIGITS if digits is None else max(0, digits - places)
        return [(whole, places if digits is None else min(places, digits))]
    if digits is not None:
        digits = min(digits, _MOST_DIGITS)
        return [(digits - after, after) for after in range(digits + 1)]
    return []


def _number_in(whole: int, places: int) -> dict[str, Any]:
    limit = 10 ** min(whole, _MOST_DIGITS)
    step = float(f"1e-{min(places, _MOST_DIGITS)}")
    return {"exclusiveMinimum": -limit, "exclusiveMaximum": limit, "multipleOf": step}


def _text_in(whole: int, places: int) -> str:
    decimals = rf"\.\d{{1,{max(1, places)}}}"
    if whole == 0:
        return rf"0(?=\.0*[1-9]){decimals}"
    return rf"(?:0|[1-9]\d{{0,{whole - 1}}})" + (f"(?:{decimals})?" if places else "")
