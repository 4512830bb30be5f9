"""Writes Python's forms of a schema as the JSON text that Rust reads."""

import json
from collections.abc import Mapping
from importlib.util import find_spec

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


def _schema_of(annotation: object) -> object:
    # To Pydantic, `None` is the type of `null`. Here it is more likely a mistake.
    if annotation is None or find_spec("pydantic") is None:
        raise TypeError(
            f"expected JSON text, a dict or, with Pydantic installed, a type; not {annotation!r}"
        )
    from maskwright import _pydantic

    return _pydantic.schema_of(annotation)


def _as_plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_PLAIN = (dict, str, bytes, bool, int, float, list, tuple, Mapping)
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_plain
)
