import copy
import json

import pydantic
import pytest

import maskwright
from maskwright import CompileError, Reply, Tool, ToolCall, ToolFamily, ToolRequest


class Place(pydantic.BaseModel):
    city: str


WEATHER = Tool.function("weather", Place)
CLOCK = {"type": "function", "function": {"name": "clock", "description": "The time"}}


def call(name, arguments):
    return f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'


OSLO, NOW = call("weather", '{"city": "Oslo"}'), call("clock", "{}")
REPLIES = ["Hello", "12", OSLO, NOW, f"{OSLO}\n{NOW}", f"Hm</think>{NOW}"]
ONLY_CLOCK = {"type": "function", "name": "clock"}


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({"choice": "auto"}, [0, 1, 2, 3, 4, 5]),
        ({"choice": "required"}, [2, 3, 4]),
        ({"choice": "none"}, [0, 1]),
        ({"choice": ONLY_CLOCK}, [3]),
        ({"choice": {"type": "allowed_tools", "mode": "required", "tools": [ONLY_CLOCK]}}, [3]),
        ({"choice": "required", "parallel_calls": False}, [2, 3]),
        ({"response_schema": '{"type": "integer"}'}, [1, 2, 3, 4]),
        ({"choice": "required", "reasoning": "already_open"}, [5]),
    ],
)
def test_each_option_of_a_request(compiler, options, allowed):
    request = ToolRequest("hermes", [WEATHER, CLOCK], **options)
    assert {name: getattr(request, name) for name in options} == options
    matchers = [compiler.tools(request).matcher() for _ in REPLIES]
    verdicts = [it.accept_all([*text.encode(), 256]) for it, text in zip(matchers, REPLIES)]
    assert [index for index, verdict in enumerate(verdicts) if verdict] == allowed


def test_a_request_comes_from_a_body():
    choice = {"type": "any", "disable_parallel_tool_use": True}
    request = ToolRequest.from_json("hermes", {"tools": [CLOCK], "tool_choice": choice})
    family = ToolFamily.named("hermes")
    assert request == ToolRequest(family, [CLOCK], choice=choice, parallel_calls=True)
    assert (request.family, request.choice, request.parallel_calls) == (family, "required", False)
    [tool] = copy.deepcopy(request).tools
    assert (tool.name, tool.description, tool.custom_input) == ("clock", "The time", None)
    assert json.loads(tool.parameters)["properties"] == {}


def test_a_reply_streams_as_events(compiler):
    parser = compiler.reply_parser(ToolRequest("hermes", [WEATHER], reasoning="may_open"))
    text = f"<think>a</think>b{OSLO}"
    whole = Reply("a", "b", [ToolCall("weather", '{"city": "Oslo"}')], None, "complete")
    assert parser.parse_text(text) == parser.parse(text.encode()) == whole

    events = [event for token in text[:-20].encode() for event in parser.push(token)]
    branch = copy.copy(parser)
    events += parser.push_text(text[-20:])
    assert parser.finish() == ([], whole)
    start = [
        maskwright.Reasoning("a"),
        maskwright.Content("b"),
        maskwright.CallStarted(0, "weather"),
    ]
    assert (events[:3], events[-1]) == (start, maskwright.CallEnded(0))
    assert "".join(event.json for event in events[3:-1]) == whole.calls[0].arguments

    _, cut = branch.finish()
    assert (cut.end, cut.calls, cut.unfinished_call.name) == ("cut_off", [], "weather")


@pytest.mark.parametrize(
    ("options", "described", "takes_words"),
    [
        ({}, ("text", None), True),
        ({"regex": "[0-9]+"}, ("regex", "[0-9]+"), False),
        ({"lark": 'start: "12"'}, ("lark", 'start: "12"'), False),
    ],
)
def test_a_custom_tool_takes_one_text(compiler, options, described, takes_words):
    tool = Tool.custom("say", **options)
    request = ToolRequest("hermes", [tool])
    digits, words = (call("say", f'{{"input": "{text}"}}').encode() for text in ("12", "hi"))
    assert tool.custom_input == described
    assert compiler.tools(request).matcher().accept_all(digits)
    assert compiler.tools(request).matcher().accept_all(words) == takes_words
    assert compiler.reply_parser(request).parse(digits).calls[0].input == "12"


def test_a_family_can_be_described(compiler):
    form = {"begin": "@", "after_name": ["("], "end": [")"]}
    request = ToolRequest(ToolFamily.from_json({"triggers": ["@"], "calls": [form]}), [CLOCK])
    assert compiler.reply_parser(request).parse_text("@clock({})").calls == [
        ToolCall("clock", "{}")
    ]
    assert "hermes" in ToolFamily.names()


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda: ToolRequest("nobody", [CLOCK]), CompileError),
        (lambda: ToolRequest("hermes", [{"description": "no name"}]), CompileError),
        (lambda: ToolRequest("hermes", [CLOCK], choice="sometimes"), CompileError),
        (lambda: ToolRequest("hermes", [CLOCK], reasoning="on"), ValueError),
        (lambda: ToolRequest("hermes", [CLOCK], tool_choice="auto"), TypeError),
        (lambda: Tool.custom("say", regex="a", lark="b"), TypeError),
    ],
)
def test_bad_requests_are_refused(build, error):
    with pytest.raises(error):
        build()


def test_a_thinking_budget_closes_the_reasoning_and_is_reported() -> None:
    compiler = maskwright.Compiler(maskwright.Vocabulary.bytes())
    request = ToolRequest("hermes", [], reasoning="already_open", max_reasoning_tokens=2)
    assert request.max_reasoning_tokens == 2
    assert ToolRequest("hermes", [], max_reasoning_tokens=None).max_reasoning_tokens is None

    matcher = compiler.tools(request).matcher()
    assert matcher.accept_all(list(b"hm"))
    assert list(matcher.mask()) == [ord("<")]
    parser = compiler.reply_parser(request)
    assert parser.parse(list(b"hm</think>ok")).is_reasoning_cut
    assert not parser.parse(list(b"h</think>ok")).is_reasoning_cut
