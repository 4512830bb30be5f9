"""Tool calls, and their results."""

import json
import re

import anthropic
import pytest

from apis import HELLO, Messages, Responses

PAIR = {
    "properties": {"z": {"type": "integer", "const": 10**20 + 1}, "b": {"enum": [True]}},
    "required": ["z", "b"],
}
NOTE = {"properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOLS = {"pair": PAIR, "ping": {"type": "object", "properties": {}}}
ARGUMENTS = {"pair": [("z", 10**20 + 1), ("b", True)], "ping": []}


def draws(api, **options):
    """After each call, the model makes another about half of the time."""
    return (api.ask(tools=TOOLS, limit=2000, extra={"seed": seed}, **options) for seed in range(30))


def parallel_calls(api):
    return next(reply for reply in draws(api, tool_choice=api.required) if len(reply.calls) > 1)


def test_parallel_calls_have_valid_arguments_and_unique_ids(api):
    replies = [parallel_calls(api), parallel_calls(api)]
    assert {(reply.stop, reply.text) for reply in replies} == {("tool_calls", "")}
    calls = [call for reply in replies for call in reply.calls]
    assert all(list(call.input.items()) == ARGUMENTS[call.name] for call in calls)
    assert len({call.id for call in calls}) == len(calls)


def test_parallel_calls_can_be_turned_off(api):
    assert all(len(reply.calls) == 1 for _, reply in zip(range(8), draws(api, **api.one_call())))


def test_a_named_tool_is_called_once(api):
    for name in TOOLS:
        reply = api.ask(tools=TOOLS, tool_choice=api.named(name))
        assert ([call.name for call in reply.calls], reply.stop) == ([name], "tool_calls")


def test_auto_and_none_allow_text(api):
    auto, none = (api.ask(tools=TOOLS, tool_choice=it, limit=4) for it in [api.auto, api.none])
    assert {(reply.text, reply.stop, len(reply.calls)) for reply in [auto, none]} == {
        ("aaa", "length", 0)
    }
    # This template has no place for tools, so the system message lists them if they may be called.
    assert auto.input_tokens > none.input_tokens + len(json.dumps(PAIR))


def test_tools_and_a_schema_give_calls_or_a_valid_answer(api):
    # Neither `7` nor the `<` that begins a call is likelier than the other.
    kinds = {
        (reply.text, reply.stop)
        for _, reply in zip(range(12), draws(api, schema={"type": "integer", "const": 7}))
    }
    assert kinds == {("7", "stop"), ("", "tool_calls")}


def test_allowed_tools(openai_api):
    for name in TOOLS:
        reply = openai_api.ask(tools=TOOLS, tool_choice=openai_api.allowed("required", name))
        assert [call.name for call in reply.calls] == [name]


@pytest.mark.parametrize(
    ("syntax", "definition"), [("regex", r'"\d\n'), ("lark", r'start: "\"" /[0-9]/ "\n"')]
)
def test_a_custom_tool_follows_its_grammar(openai_api, syntax, definition):
    def send(turns):
        tools = [openai_api.custom_tool("say", syntax, definition)]
        body = {"model": openai_api.server.model, openai_api.turns_key: turns, "tools": tools}
        return openai_api.send({**body, "tool_choice": openai_api.named("say", "custom")})

    reply = send(HELLO)
    (call,) = reply.calls
    assert re.fullmatch(r'"\d\n', call.input) and reply.stop == "tool_calls"
    assert send([*HELLO, *reply.turns, *openai_api.results([call.id])]).calls[0].id != call.id


def test_a_shortened_call_parses_and_says_length(api):
    reply = api.ask(tools={"note": NOTE}, tool_choice=api.required, limit=90)
    (call,) = reply.calls
    assert re.fullmatch("a+", call.input["text"]) and reply.stop == "length"


def test_results_come_back_by_id(api):
    reply = parallel_calls(api)
    ids = [call.id for call in reply.calls]

    def answer(ids, then=()):
        return api.ask([*HELLO, *reply.turns, *api.results(ids), *then], tools=TOOLS, limit=2)

    assert answer(ids[::-1]).input_tokens > reply.input_tokens
    for wrong, then, message in [
        (ids[1:], [], f'call "{ids[0]}" is missing'),
        (ids[:1], HELLO, f'call "{ids[1]}" is missing'),
        ([], HELLO, f'call "{ids[0]}" is missing'),
        ([*ids, "other"], [], 'unknown id "other"'),
        ([ids[0], *ids], [], f'unknown id "{ids[0]}"'),
    ]:
        with pytest.raises(api.sdk.BadRequestError, match=message):
            answer(wrong, then)


def test_a_turns_text_may_follow_its_calls(server):
    api, text = Responses(server), {"role": "assistant", "content": "Wait"}
    call = {"type": "function_call", "call_id": "1", "name": "ping", "arguments": "{}"}
    before, after = (
        api.ask([*HELLO, *turn, *api.results(["1"])], limit=1).input_tokens
        for turn in [(text, call), (call, text)]
    )
    assert before == after


def test_anthropics_tool_runner_does_without_a_thread(server, stream):
    @anthropic.beta_tool
    def ping() -> str:
        """Ping"""
        pings.append("pong")
        return "pong"

    pings = []
    server.anthropic.beta.messages.tool_runner(
        model=server.model,
        max_tokens=200,
        messages=HELLO,
        tools=[ping],
        tool_choice={"type": "any"},
        max_iterations=3,
        stream=stream,
    ).until_done()
    assert len(pings) >= 2


def test_an_input_schema_may_have_the_nulls_that_anthropics_types_allow(server):
    api, schema = Messages(server), {"type": "object", "properties": None, "required": None}
    (call,) = api.ask(tools={"ping": schema}, **api.one_call()).calls
    assert call.input == {}


def test_the_model_is_told_that_a_tool_failed(server):
    use = {"type": "tool_use", "id": "1", "name": "ping", "input": {}}

    def prompt_tokens(**flags):
        result = {"type": "tool_result", "tool_use_id": "1", "content": "No", **flags}
        turns = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
        return Messages(server).ask([*HELLO, *turns], limit=1).input_tokens

    failed = prompt_tokens() + len("Error: ")
    assert prompt_tokens(is_error=True) == prompt_tokens(status="failed") == failed


def test_bad_tools_are_pointed_at(api):
    for options, message in [
        ({"tools": {"a": {}, "b": {"minimum": "one"}}}, f"at {api.tool_pointer}/minimum: "),
        ({"tools": {"a": {}, "b c": {}}}, "at /tools/1(/function)?/name: "),
        ({"tools": TOOLS, "tool_choice": api.named("other")}, 'at /tool_choice: .*"other"'),
        ({"tool_choice": api.required}, "at /tool_choice: "),
        ({"extra": {"tools": [{"type": "web_search"}]}}, "at /tools/0/type: "),
    ]:
        with pytest.raises(api.sdk.BadRequestError, match=message):
            api.ask(**options)
