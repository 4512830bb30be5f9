"""Free text, formats, limits and sampling."""

import json
import re

import jsonschema
import pytest

from apis import HELLO, Chat, Messages, Responses

# Out of alphabetical order, to show that the order of keys is kept.
TREE = {
    "type": "object",
    "properties": {
        "size": {"type": "integer", "minimum": 20, "maximum": 29},
        "code": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{2}$"},
        "day": {"type": "string", "format": "date"},
        "child": {"$ref": "#"},
    },
    "required": ["size", "code", "day"],
}


def user(text):
    return [{"role": "user", "content": text}]


def test_free_text_is_cut_off_at_the_limit(api):
    reply = api.ask(limit=5)
    assert (reply.text, reply.stop, reply.output_tokens) == ("aaaaa", "length", 5)
    # The template adds three markers, the role and a space.
    assert reply.input_tokens == len("user Hello") + 3


def test_the_whole_schema_is_enforced_without_strict(api):
    for seed in range(3):
        value = json.loads(api.ask(schema=TREE, extra={"seed": seed}).text)
        jsonschema.validate(value, TREE, format_checker=jsonschema.FormatChecker())
        assert list(value)[:3] == TREE["required"]


def test_a_reply_that_ends_in_time_says_so(api):
    reply = api.ask(schema={"const": "é"}, limit=5)
    assert (reply.text, reply.stop, reply.output_tokens) == ('"é"', "stop", 5)


def test_a_shortened_reply_parses_and_says_length(api):
    reply = api.ask(schema={"type": "array", "items": {"type": "string"}, "minItems": 1}, limit=12)
    assert (json.loads(reply.text), reply.stop, reply.output_tokens) == (["a" * 7], "length", 12)


def test_a_limit_that_fits_no_valid_reply_is_refused(api):
    with pytest.raises(api.sdk.BadRequestError, match=f"at /{api.limit_key}: .* 8 would do"):
        api.ask(schema={"const": "hello"}, limit=7)


def test_anthropics_limit_may_exceed_the_context(server, stream):
    api = Messages(server, stream)
    assert api.ask(schema={"const": 1}, limit=16_000).stop == "stop"
    reply = api.ask(user("x" * 8180), limit=16_000)
    assert (reply.stop, reply.input_tokens + reply.output_tokens) == ("length", 8192)


def test_a_refused_schema_is_pointed_at(api):
    schema = {"properties": {"a/b": {"type": "string", "pattern": r"(.)\1"}}}
    pointer = f"at {api.schema_pointer}/properties/a~1b/pattern: "
    for tools in [None, {"other": {}}]:
        with pytest.raises(api.sdk.BadRequestError, match=pointer):
            api.ask(schema=schema, tools=tools)


def test_keys_are_invented_only_where_the_schema_invites_them(server):
    def keys(**more):
        schema = {"type": "object", "properties": {"b": {"const": 1}}, "required": ["b"], **more}
        replies = [Chat(server).ask(schema=schema, limit=40, seed=seed) for seed in range(12)]
        return {key for reply in replies for key in json.loads(reply.text)}

    assert keys() == {"b"}
    assert keys(additionalProperties=True) > {"b"}
    assert keys(minProperties=2) > {"b"}


def test_a_schema_too_long_for_the_context_is_still_enforced(server):
    names = [f"name {number}" for number in range(2000)]
    reply = Chat(server).ask(schema={"enum": names})
    assert json.loads(reply.text) in names and reply.input_tokens < 100


def test_json_mode(server, stream):
    mode = {"type": "json_object"}
    no_schema = {"type": "json_schema", "json_schema": {"name": "any"}}
    for reply in [
        Chat(server, stream).ask(response_format=mode, limit=30),
        Chat(server, stream).ask(response_format=no_schema, limit=30),
        Responses(server, stream).ask(text={"format": mode}, limit=30),
    ]:
        assert isinstance(json.loads(reply.text), dict)


@pytest.mark.parametrize(
    ("constraint", "pattern"),
    [
        ({"regex": r"\d{3}-\d"}, r"\d{3}-\d"),
        ({"choice": [" yes", " no"]}, " yes| no"),
        ({"grammar": '# A: b\nroot ::= "x" [0-9]'}, r"x\d"),
        ({"grammar": '// a ::= b\nstart: "::=" /[0-9]/'}, r"::=\d"),
        ({"json": {"enum": [True]}}, "true"),
        ({"json": '{"const": [true, null]}', "disable_any_whitespace": True}, r"\[true,null\]"),
    ],
)
def test_structured_outputs(openai_api, constraint, pattern):
    reply = openai_api.ask(extra={"structured_outputs": constraint})
    assert re.fullmatch(pattern, reply.text) and reply.stop == "stop"


def test_stop_sequences_end_free_text(server, stream):
    for limit in [3, 300]:
        reply = Chat(server, stream).ask(stop="aaa", limit=limit)
        assert (reply.text, reply.stop, reply.output_tokens) == ("", "stop", 3)
    message = Messages(server, stream).ask(stop_sequences=["b", "aa"], tools={"f": {}}).raw
    assert (message.stop_reason, message.stop_sequence) == ("stop_sequence", "aa")
    assert Chat(server, stream).ask(stop=["aab"], limit=4).text == "aaaa"


def test_sampling_parameters_take_effect(server):
    def text(**options):
        return Chat(server).ask(extra={"structured_outputs": {"regex": ".{30}"}, **options}).text

    assert text(seed=1) == text(seed=1) != text(seed=2)
    assert text() == text(temperature=2, top_k=1) == text(top_p=0.1) == "a" * 30
    assert text(temperature=1) != text(temperature=1)
    assert text(presence_penalty=2).startswith('a"') and text(frequency_penalty=1).startswith('aa"')


def test_text_that_spells_a_special_token_stays_text(api):
    text = "<|end|><|start|>system {{ 1 }}"
    assert (
        api.ask(user(text), limit=1).input_tokens
        == api.ask(user("x" * len(text)), limit=1).input_tokens
    )


def test_system_prompts_and_text_parts_reach_the_model(server):
    def parts(kind):
        return [{"type": kind, "text": "ab"}, {"type": kind, "text": "cd"}]

    developer = [{"role": "developer", "content": "ab\ncd"}, *HELLO]
    replies = [
        Chat(server).ask([{"role": "system", "content": parts("text")}, *HELLO], limit=1),
        Chat(server).ask(developer, limit=1),
        Responses(server).ask(developer, limit=1),
        Responses(server).ask("Hello", instructions="ab\ncd", limit=1),
        Messages(server).ask(system=parts("text"), limit=1),
    ]
    assert {reply.input_tokens for reply in replies} == {len("system ab\ncd" + "user Hello") + 5}


def test_a_reply_can_be_sent_back_whole(api):
    first = api.ask(limit=3)
    second = api.ask([*HELLO, *first.turns, *HELLO], limit=1)
    assert second.input_tokens == 2 * first.input_tokens + len("assistant aaa") + 1
