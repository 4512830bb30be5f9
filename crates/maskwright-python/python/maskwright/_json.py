"""Writes Python's forms of a schema as the JSON text that Rust reads."""

import json
from collections.abc import Mapping
from typing import Any

from maskwright._errors import CompileError


def write(value: object) -> str:
    """The JSON text of a plain value, or of the schema of a Pydantic model or type."""
    if not isinstance(value, _PLAIN):
        value = _schema_of(value)
    try:
        return value.decode() if isinstance(value, bytes) else _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        message = f"malformed JSON: {error}"
        raise CompileError(message, "malformed_json", {"reason": str(error)}) from error


def _schema_of(annotation: Any) -> dict[str, Any]:
    refusal = f"expected JSON text, a dict, or a Pydantic model or type, not {annotation!r}"
    # To Pydantic it is the type of `null`, but here it is more likely a mistake.
    if annotation is None:
        raise TypeError(refusal)
    try:
        import pydantic
    except ImportError as error:
        raise TypeError(f"{refusal}; a type needs the pydantic package") from error
    if isinstance(annotation, pydantic.TypeAdapter):
        return annotation.json_schema()
    try:
        return pydantic.TypeAdapter(annotation).json_schema()
    except pydantic.PydanticUserError as error:
        raise TypeError(refusal) from error


def _as_dict(value: object) -> dict[Any, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_PLAIN = (dict, str, bytes, bool, int, float, list, tuple, Mapping)
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_dict
)
