"""The keys of a `dict`, which JSON writes as strings whatever their type."""

import json
from collections.abc import Callable
from typing import Any

from maskwright._pydantic.bounds import JSON_NAMES, bounds_of, number_within

Schema = dict[str, Any]

# Pydantic reads a float key through a float, and longer ones could round onto a bound.
_SYNTAX = {"integer": r"(?:0|[1-9]\d{0,35})", "number": r"(?:0|[1-9]\d{0,8})(?:\.\d{1,6})?"}


def key_schema(value: Schema, resolve: Callable[[Schema], Schema]) -> Schema | bool:
    """The strings that Pydantic reads as a key with this schema, or `False` if there are none."""
    value = resolve(value)
    kind = value.get("type")
    if kind is None and "anyOf" in value:
        branches = [key for branch in value["anyOf"] if (key := key_schema(branch, resolve))]
        return {"anyOf": branches} if branches else False
    if kind in (None, "string"):
        return value or True
    if "enum" in value:
        return {"enum": [json.dumps(member) for member in value["enum"]]}
    if kind == "boolean":
        return {"enum": ["true", "false"]}
    if kind in _SYNTAX and not value.keys() & {"multipleOf", "const", "anyOf"}:
        return {"pattern": f"^{number_within(bounds_of(value, JSON_NAMES))}-?{_SYNTAX[kind]}$"}
    return False
