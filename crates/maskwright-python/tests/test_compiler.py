import copy
import dataclasses
import enum
import json
import pickle
from types import MappingProxyType
from typing import Annotated, Literal

import numpy as np
import pydantic
import pytest

import maskwright
from maskwright import CompileError, Location

PAIR = {"properties": {"a": {}, "b": {}}, "required": ["a", "b"]}
TAG = {"type": "structural_tag", "format": {"type": "json_schema", "json_schema": PAIR}}


def takes(grammar, text):
    matcher = grammar.matcher()
    return matcher.accept_all(text.encode()) and matcher.can_stop()


class Size(enum.StrEnum):
    SMALL = "small"


class Order(pydantic.BaseModel):
    size: Size
    count: Annotated[int, pydantic.Field(ge=1, alias="n")]
    ceiling: float = float("inf")
    extras: list["Order"] = []


@dataclasses.dataclass
class Point:
    x: int


@pytest.mark.parametrize(
    ("kind", "arguments", "valid", "invalid"),
    [
        ("json_value", [], "[1]", "[1"),
        ("json_object", [], "{}", "[]"),
        ("regex", ["é+"], "éé", "e"),
        ("choice", [iter(["a.", "b"])], "a.", "ab"),
        ("choice", [Size], "small", "SMALL"),
        ("gbnf", ['root ::= "(" root? ")"'], "(())", "(()"),
        ("lark", ['start: "x" %json {"type": "null"}'], "xnull", "x1"),
        ("structural_tag", [TAG], '{"a":1,"b":2}', '{"a":1}'),
        ("structural_tag", [json.dumps(TAG)], '{"a":1,"b":2}', '{"a":1}'),
    ],
)
def test_each_kind_of_constraint(compiler, kind, arguments, valid, invalid):
    grammar = getattr(compiler, kind)(*arguments)
    assert takes(grammar, valid) and not takes(grammar, invalid)


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ('{"const": "é"}', '"é"', '"e"'),
        ('{"const": "é"}'.encode(), '"é"', '"e"'),
        ({"const": "😀"}, '"😀"', '"e"'),
        ({"enum": (10**20 + 1, None)}, str(10**20 + 1), str(10**20)),
        (MappingProxyType({"type": "integer", "maximum": np.int64(3)}), "3", "4"),
        (True, "1", "x"),
        (Order, '{"size":"small","n":1,"extras":[]}', '{"size":"small","n":0}'),
        (Order, '{"size":"small","n":1}', '{"n":1,"size":"small"}'),
        (pydantic.TypeAdapter(list[Size]), '["small"]', '["big"]'),
        (Point, '{"x":1}', "{}"),
        (list[int] | None, "null", '["1"]'),
        (Literal["a", 1], '"a"', '"b"'),
        (Size, '"small"', "small"),
        (str, '"a"', "1"),
    ],
)
def test_each_form_of_schema(compiler, schema, valid, invalid):
    grammar = compiler.json_schema(schema)
    assert takes(grammar, valid) and not takes(grammar, invalid)


@pytest.mark.parametrize(
    ("schema", "option", "text", "by_default"),
    [
        (PAIR, {"key_order": "any"}, '{"b":1,"a":2}', False),
        (PAIR, {"whitespace": "compact"}, '{"a": 1,"b":2}', True),
        (PAIR, {"whitespace": 2}, '{"a":  1,"b":2}', False),
        (PAIR, {"close_objects": False}, '{"a":1,"b":2,"c":3}', False),
        (PAIR, {"whitespace": "flexible"}, '{"a":\n1,"b":2}', False),
        ({"format": "date"}, {"assert_formats": False}, '"soon"', False),
        ({"type": "string", "nullable": True}, {"openapi_nullable": True}, "null", False),
    ],
)
def test_each_option_changes_the_verdict(compiler, schema, option, text, by_default):
    assert takes(compiler.json_schema(schema), text) == by_default
    assert takes(compiler.json_schema(schema, **option), text) != by_default


def test_resources_are_schemas_of_any_form(compiler):
    schema = {"anyOf": [{"$ref": f"urn:{name}"} for name in "abc"]}
    resources = {"urn:a": {"const": 1}, "urn:b": '{"const": 2}', "urn:c": Size}
    grammar = compiler.json_schema(schema, resources=resources)
    assert [takes(grammar, text) for text in ("1", "2", '"small"', "3")] == [True] * 3 + [False]


def cycle():
    schema = {}
    schema["items"] = schema
    return schema


def nested(depth):
    schema = {}
    for _ in range(depth):
        schema = {"items": schema}
    return schema


ROOT = Location(pointer="")


@pytest.mark.parametrize(
    ("kind", "source", "problem", "location"),
    [
        ("json_schema", False, "unsatisfiable", ROOT),
        ("json_schema", {"items": {"type": 3}}, "invalid_schema", Location("/items/type")),
        ("json_schema", {"$ref": "urn:x"}, "dangling_reference", Location("/$ref")),
        ("json_schema", "{\n  x", "malformed_json", Location(line=2, column=3)),
        ("json_schema", {"maximum": float("nan")}, "malformed_json", ROOT),
        ("json_schema", {"enum": {1, 2}}, "malformed_json", ROOT),
        ("json_schema", cycle(), "malformed_json", ROOT),
        ("json_schema", nested(100_000), "malformed_json", ROOT),
        ("json_schema", b"\xff", "malformed_json", ROOT),
        ("json_schema", {"const": "\ud800"}, "malformed_text", ROOT),
        ("regex", "\udc00", "malformed_text", ROOT),
        ("choice", ["a", "\ud800"], "malformed_text", ROOT),
        ("gbnf", "root ::= missing", "invalid_grammar", Location(line=1, column=10)),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_errors_say_what_and_where(compiler, kind, source, problem, location):
    with pytest.raises(CompileError) as caught:
        getattr(compiler, kind)(source)
    assert (caught.value.kind, caught.value.location) == (problem, location)


def test_errors_keep_their_fields_through_pickling(compiler):
    with pytest.raises(CompileError, match="at /pattern of urn:a") as caught:
        compiler.json_schema({"$ref": "urn:a"}, resources={"urn:a": {"pattern": "a("}})
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error)) == (CompileError, str(caught.value))
    assert (error.kind, sorted(error.details)) == ("invalid_pattern", ["offset", "reason"])
    assert error.location == Location("/pattern", resource="urn:a")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda it: it.json_schema(None), TypeError),
        (lambda it: it.json_schema(object()), TypeError),
        (lambda it: it.json_schema(Order(size="small", n=1)), TypeError),
        (lambda it: it.json_value(keyorder="any"), TypeError),
        (lambda it: it.json_value(key_order="sorted"), ValueError),
        (lambda it: it.json_value(assert_formats="no"), TypeError),
        (lambda it: it.json_value(resources=["urn:a"]), TypeError),
        (lambda it: it.choice("yes"), TypeError),
        (lambda it: it.choice([1]), TypeError),
        (lambda it: maskwright.Compiler(it.vocabulary, cache=1), TypeError),
        (lambda it: maskwright.Compiler(it.vocabulary, cache_bytes=-1), ValueError),
    ],
)
def test_bad_arguments(compiler, call, error):
    with pytest.raises(error):
        call(compiler)


@pytest.mark.parametrize(
    "limit",
    ["input_bytes", "nesting", "automaton_size", "compile_work", "step_work", "sequence_bytes"],
)
def test_each_limit_is_enforced_and_named(limit):
    compiler = maskwright.Compiler(maskwright.Vocabulary.bytes(), **{limit: 0})
    with pytest.raises(maskwright.Error, match=limit):
        matcher = compiler.json_schema({"items": {"pattern": "a.{11}$"}}).matcher()
        matcher.accept_all(b"[" * 100)
        matcher.mask()


def test_the_cache_counts_and_can_be_turned_off(compiler):
    uncached = maskwright.Compiler(compiler.vocabulary, cache_bytes=0)
    for it in compiler, uncached:
        it.json_schema(PAIR)
        it.json_schema(json.dumps(PAIR, indent=2))
    stats = compiler.cache_stats()
    assert (stats.hits, stats.misses, stats.grammars) == (1, 1, 1)
    assert stats.bytes > compiler.json_schema(PAIR).size_bytes > 0
    assert uncached.cache_stats() == maskwright.CacheStats(hits=0, misses=2, grammars=0, bytes=0)


def test_shared_objects_are_their_own_copies(compiler):
    grammar = compiler.regex("a")
    assert grammar.vocabulary is compiler.vocabulary
    for shared in compiler, grammar, grammar.vocabulary:
        assert copy.copy(shared) is shared and copy.deepcopy([shared])[0] is shared
    for unpicklable in compiler, grammar, grammar.matcher():
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(unpicklable)
