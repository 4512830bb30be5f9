"""The JSON Schema of a type. This module is imported only when one is given."""

import json
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import WithDefaultSchema


def schema_of(annotation: Any) -> dict[str, Any]:
    """Describes what Pydantic would accept as `annotation`."""
    try:
        adapter = annotation if isinstance(annotation, TypeAdapter) else TypeAdapter(annotation)
        return adapter.json_schema(schema_generator=_Generator)
    except PydanticUserError as error:
        raise TypeError(f"Pydantic has no JSON Schema for {annotation!r}") from error


class _Generator(GenerateJsonSchema):
    def default_schema(self, schema: WithDefaultSchema) -> dict[str, Any]:
        """Leaves out a default such as infinity, which is not JSON and constrains nothing."""
        described = super().default_schema(schema)
        try:
            json.dumps(described.get("default"), allow_nan=False)
        except ValueError:
            del described["default"]
        return described
