"""The keyword arguments that several calls share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

Schema: TypeAlias = object
"""JSON text, a dict, a boolean, or a Pydantic model or type, which no narrower type can say."""

TokenRefs: TypeAlias = SupportsIndex | str | Iterable[SupportsIndex | str]
"""One token or several, each by id or by name."""

Encode: TypeAlias = Callable[[str], Iterable[SupportsIndex]]


class VocabularyOptions(TypedDict, total=False):
    """What every constructor of `Vocabulary` takes."""

    stop_tokens: TokenRefs | None
    """The tokens that end the output. Give all that the model's generation config lists."""
    special_tokens: Mapping[str, SupportsIndex] | None
    """Ids by name, for markers that a grammar may name. They never match as text."""
    text_tokens: TokenRefs | None
    """Tokens that match as the text they are spelled with, though they are flagged as special."""
    first_token_bytes: Mapping[int, bytes | None] | None
    """What is left of the tokens that the decoder shortens when they come first, by id, or `None`
    for one that may not come first. This replaces the tokenizer's own list: give `{}` if you decode
    a reply together with its prompt, since a SentencePiece decoder then keeps its first space."""
    logits_width: int | None
    """How many logits the model has. Ids beyond the tokenizer's are never allowed."""
    encode: Encode | None
    """The model's own tokenizer, adding no special tokens, for `Matcher.forced_tokens`."""


class Limits(TypedDict, total=False):
    """What a `Compiler` and its matchers may use. An error names the one that was exceeded."""

    cache_bytes: int
    """The size of all the caches together. Eviction never changes a mask."""
    input_bytes: int
    """The length of a constraint with its resources."""
    nesting: int
    """The arrays and objects around a value in a schema's text."""
    automaton_size: int
    """The steps that building one automaton for a pattern or a terminal may take."""
    compile_work: int
    """The steps that one compile may take."""
    step_work: int
    """The moves that one call of a `Matcher` may make."""
    sequence_bytes: int
    """What one `Matcher` may store about its text."""


class SchemaOptions(TypedDict, total=False):
    """How a JSON Schema is read, and how its values may be spelled."""

    key_order: Literal["declared", "any"]
    """By default a key may be written once every required key declared before it has been."""
    whitespace: Literal["auto", "flexible", "spaced", "compact"] | int
    """Between JSON's parts: short runs, one space at most, none, or the length of the longest run.

    `auto` is `spaced` for a bare schema with closed objects, and otherwise `flexible`.
    """
    assert_formats: bool
    """Whether known `format`s are enforced. On by default."""
    close_objects: bool
    """Whether an object that names its keys offers only those. On by default."""
    openapi_nullable: bool
    """Whether `nullable: true` adds `null` to the `type` beside it, as in OpenAPI 3.0.3."""
    resources: Mapping[str, Schema] | None
    """Other documents that `$ref` may name, by URI. Nothing is ever fetched."""


class RequestOptions(TypedDict, total=False):
    """What a `ToolRequest` allows besides its tools."""

    choice: Literal["auto", "required", "none"] | Mapping[str, Any] | None
    """Any API's `tool_choice`, such as `{"type": "function", "name": "weather"}`."""
    parallel_calls: bool
    """Whether a reply may hold several calls, if the family can write that. On by default."""
    response_schema: Schema | None
    """For the answer, in a reply that calls nothing."""
    reasoning: Literal["off", "may_open", "already_open"]
    """Whether free reasoning comes first: `already_open` if the prompt ends with its marker."""
    max_reasoning_tokens: int | None
    """The thinking budget: after so many tokens of reasoning, only its closing marker may come."""
