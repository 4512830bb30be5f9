"""Pydantic's schemas, narrowed to what it will load.

Pydantic leaves much of its validation out of a type's schema: a `Decimal` is "any string", and
the keys of a `dict[int, str]` are free. Each method here puts one such rule back.
"""

import json
import re
import zoneinfo
from collections.abc import Mapping
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema
from pydantic.types import EncodedBytes, EncodedStr

from maskwright._pydantic import addresses, times
from maskwright._pydantic.bounds import JSON_NAME_OF, bounds_of
from maskwright._pydantic.decimals import decimal_schema
from maskwright._pydantic.keys import Schema, key_schema

_ASCII = r"^[\x00-\x7f]*$"
_SPACE = r"[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_STRIPPED = rf"^(?!{_SPACE})(?![^]*{_SPACE}$)"
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_DECIMAL = r"\d{1,17}(?:\.\d{1,17})?"
_PADDED = "^(?:.{4})*$"
# In each four digits of base 64, the first three hold the high bit of one byte each.
_ENCODES_ASCII = r"^(?:[A-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589=].)*$"
_PATTERN_BY_FORMAT = {
    "email": addresses.EMAIL,
    # Python's `re` has no `\c` or empty class, and its look-behind has a fixed width.
    "regex": r"^(?![^]*(?:\\c|\[\^?\]|\(\?<))",
    "color": "^#(?:[0-9A-Fa-f]{3}){1,2}$",
}


class LoadableSchemas(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> Schema:
        """Sees a schema after its type has had its say, which is when a format is known."""
        described = super().generate_inner(schema)
        if "$ref" in described:
            return described
        name = described.get("format")
        if name in _PATTERN_BY_FORMAT:
            described = _matching(described, _PATTERN_BY_FORMAT[name])
        if name == "zoneinfo":
            described = {**described, "enum": sorted(zoneinfo.available_timezones())}
        # A bound on a union keeps Pydantic's own name for it.
        for own, keyword in JSON_NAME_OF.items():
            if isinstance(described.get(own), int | float):
                described = {**described, keyword: described[own]}
        return described

    def default_schema(self, schema: Any) -> Schema:
        """Leaves out a default such as infinity, which is not JSON and constrains nothing."""
        described = super().default_schema(schema)
        try:
            json.dumps(described.get("default"), allow_nan=False)
        except ValueError:
            del described["default"]
        return described

    def str_schema(self, schema: Any) -> Schema:
        described = super().str_schema(schema)
        if isinstance(pattern := schema.get("pattern"), re.Pattern):
            flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
            described["pattern"] = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
        is_stripped = schema.get("strip_whitespace", self._config.str_strip_whitespace)
        if is_stripped and described.keys() & {"minLength", "pattern"}:
            described = _matching(described, _STRIPPED)
        return _matching(described, _ASCII) if schema.get("ascii_only") else described

    def bytes_schema(self, schema: Any) -> Schema:
        """Lengths count bytes, once the text is decoded."""
        least, most = schema.get("min_length") or 0, schema.get("max_length")
        encoding = self._config.config_dict.get("val_json_bytes")
        if encoding == "hex":
            count = f"{least},{'' if most is None else most}"
            return {"type": "string", "pattern": f"^(?:[0-9A-Fa-f]{{2}}){{{count}}}$"}
        if encoding == "base64":
            count = f"{-(-least * 4 // 3)},{'' if most is None else -(-most * 4 // 3)}"
            return {"type": "string", "format": "base64url", "pattern": f"^[^=]{{{count}}}=*$"}
        described = {**super().bytes_schema(schema), "format": "binary"}
        return described if most is None else _matching(described, _ASCII)

    def decimal_schema(self, schema: Any) -> Schema:
        return decimal_schema(schema)

    def fraction_schema(self, schema: Any) -> Schema:
        described: Schema = super().fraction_schema(schema)
        return {**described, "type": "number"} if bounds_of(schema) else described

    def complex_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": f"^-?{_DECIMAL}(?:j|[+-]{_DECIMAL}j)?$"}

    def date_schema(self, schema: Any) -> Schema:
        return times.date_schema(schema)

    def time_schema(self, schema: Any) -> Schema:
        return times.clock_schema(schema, "time")

    def datetime_schema(self, schema: Any) -> Schema:
        return times.clock_schema(schema, "date-time")

    def timedelta_schema(self, schema: Any) -> Schema:
        return times.duration_schema(schema, schema.get("strict", self._config.strict))

    def url_schema(self, schema: Any) -> Schema:
        return _matching(super().url_schema(schema), addresses.url_pattern(schema))

    def multi_host_url_schema(self, schema: Any) -> Schema:
        return _matching(super().multi_host_url_schema(schema), addresses.url_pattern(schema))

    def function_after_schema(self, schema: Any) -> Schema:
        """Some of Pydantic's own types are a plain one with a method to check it."""
        described = super().function_after_schema(schema)
        owner = getattr(schema["function"]["function"], "__self__", None)
        if isinstance(owner, EncodedBytes | EncodedStr):
            if owner.encoder.get_json_format() in ("base64", "base64url"):
                is_text = isinstance(owner, EncodedStr)
                return _matching(described, _ENCODES_ASCII if is_text else _PADDED)
        elif isinstance(owner, type) and issubclass(owner, pydantic.ByteSize):
            units = "|".join(
                "".join(f"[{letter}{letter.upper()}]" for letter in unit)
                for unit in owner.byte_sizes
            )
            return _matching(described, f"^{_DECIMAL}(?: ?(?:{units}))?$")
        return described

    def set_schema(self, schema: Any) -> Schema:
        return _hashable(super().set_schema(schema))

    def frozenset_schema(self, schema: Any) -> Schema:
        return _hashable(super().frozenset_schema(schema))

    def dict_schema(self, schema: Any) -> Schema:
        described: Schema = {"type": "object", "additionalProperties": True}
        if "values_schema" in schema:
            described["additionalProperties"] = self.generate_inner(schema["values_schema"])
        if "keys_schema" in schema:
            described["propertyNames"] = self._keys(schema["keys_schema"])
        self.update_with_validations(described, schema, self.ValidationsMapping.object)
        return described

    frozendict_schema = ordered_dict_schema = counter_schema = dict_schema

    def _keys(self, schema: Mapping[str, Any]) -> Schema | bool:
        described = self.generate_inner(schema)
        # Pydantic turns a key into a number for `int` or an enum, but not for a `Literal`.
        if schema["type"] == "literal":
            return described
        return key_schema(described, self.resolve_ref_schema)


def _matching(schema: Schema, pattern: str) -> Schema:
    """Adds a pattern where a field's own `pattern` will not replace it."""
    others = schema.get("allOf", [])
    added = {"pattern": pattern}
    return schema if added in others else {**schema, "allOf": [*others, added]}


def _hashable(schema: Schema) -> Schema:
    scalars = {"type": ["string", "number", "boolean", "null"]}
    return {**schema, "items": schema.get("items") or scalars}
