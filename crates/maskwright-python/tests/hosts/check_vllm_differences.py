"""Where Maskwright and XGrammar read a tag differently. docs/tools.md gives the reasons."""

import json
from functools import cache

import pytest
from tool_tags import Json, Model

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def node(style: str, properties: Json, required: str = "", **options: Json) -> Json:
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "json_schema", "style": style, "json_schema": schema, **options}


def qwen(*members: tuple[str, str]) -> str:
    return "".join(f"<parameter={key}>{value}</parameter>" for key, value in members)


def anything(style: str) -> Json:
    return {"type": "json_schema", "style": style, "json_schema": True}


TWO = {"a": INTEGER, "b": INTEGER}
SHORT = {"a": {"type": "string", "maxLength": 2}}
KIMI = '<|open|>argument key="a" type="{}"<|sep|>{}<|close|>argument<|sep|>'

ONLY_MASKWRIGHT = {
    "optional keys in any order": (node("qwen_xml", TWO), qwen(("b", "1"), ("a", "1"))),
    "sorted keys": (node("gemma", {"b": INTEGER, "a": INTEGER}, "ab"), "{a:1,b:1}"),
    "Python's words": (node("qwen_xml", {"a": {"type": "boolean"}}), qwen(("a", "True"))),
    "an escape in a bounded string": (node("json", SHORT), r'{"a": "\n"}'),
    "a hyphen in an undeclared key": (anything("qwen_xml"), qwen(("a-b", "1"))),
}
ONLY_XGRAMMAR = {
    "a missing key": (node("qwen_xml", TWO, "a", any_order=True), qwen(("b", "1"))),
    "a repeated key": (anything("qwen_xml"), qwen(("a", "1"), ("a", "2"))),
    "a string that reads as an invalid number": (
        node("qwen_xml", {"a": {"anyOf": [STRING, {"type": "integer", "minimum": 5}]}}),
        qwen(("a", "1")),
    ),
    "a terminator inside JSON": (
        node("qwen_xml", {"a": {"type": "array", "items": STRING}}),
        qwen(("a", '["</parameter>"]')),
    ),
    "the next parameter inside a string": (
        node("qwen_xml", {"a": STRING}),
        qwen(("a", "<parameter=")),
    ),
    "a type that the value lacks": (
        node("kimi_k3_xml", {"a": {"type": ["string", "integer"]}}),
        KIMI.format("array", "x"),
    ),
    "a length beside excludes": (node("json", SHORT, excludes=["x"]), '{"a": "abc"}'),
    "a long run of blanks": (node("qwen_xml", TWO), " " * 17 + qwen(("a", "1"))),
    "a special token in a string": (node("json", {"a": STRING}), '{"a": "<think>"}'),
    "a special token by a class": ({"type": "regex", "pattern": ".*"}, "<think>"),
}


@cache
def model() -> Model:
    return Model([KIMI])


@pytest.mark.parametrize("name", [*ONLY_MASKWRIGHT, *ONLY_XGRAMMAR])
def test_the_engines_still_differ(name: str) -> None:
    form, text = (ONLY_MASKWRIGHT | ONLY_XGRAMMAR)[name]
    tag = json.dumps({"type": "structural_tag", "format": form})
    ours = model().refusal(model().compiler.structural_tag(tag), text) is None
    theirs = model().peer_accepts(tag, model().encode(text))
    assert (ours, theirs) == (name in ONLY_MASKWRIGHT, name in ONLY_XGRAMMAR)
