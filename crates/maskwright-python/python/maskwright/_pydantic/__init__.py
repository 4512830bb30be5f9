"""The JSON Schema of a type. This package is imported only when one is given."""

from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from maskwright._pydantic.generator import LoadableSchemas


def schema_of(annotation: Any) -> dict[str, Any]:
    """Describes values that Pydantic loads as `annotation`."""
    try:
        adapter = annotation if isinstance(annotation, TypeAdapter) else TypeAdapter(annotation)
        return adapter.json_schema(schema_generator=LoadableSchemas)
    except PydanticUserError as error:
        raise TypeError(f"Pydantic has no JSON Schema for {annotation!r}") from error
