"""The thinking budget, with a model whose prompt opens reasoning that it would never close."""

import json

import pytest

import dice
from apis import HELLO, Chat, Messages, Responses
from serving import Server

TEMPLATE = dice.TEMPLATE + "{% if enable_thinking %}<think>\n{% endif %}"
FLAG = {"type": "object", "properties": {"on": {"const": True}}, "required": ["on"]}


@pytest.fixture(scope="module")
def thinker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thinker")
    dice.write(folder)
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    with Server(folder) as server:
        yield server


@pytest.fixture(params=[Chat, Responses, Messages])
def api(request, thinker, stream):
    return request.param(thinker, stream)


def ask(api, budget, **request):
    if isinstance(api, Messages):
        return api.ask(thinking={"type": "enabled", "budget_tokens": budget}, **request)
    return api.ask(extra={"thinking_token_budget": budget}, **request)


def reasoning(api, raw):
    """The reasoning, and whether the reply says that it was cut."""
    if isinstance(api, Chat):
        return raw.choices[0].message.reasoning, raw.choices[0].message.reasoning_cut
    if isinstance(api, Responses):
        return raw.output[0].content[0].text, raw.output[0].status == "incomplete"
    if api.stream:
        # The SDK's helper drops the fields of `message_delta` that it does not know.
        body = {"model": api.server.model, "messages": HELLO, "max_tokens": 40, "stream": True}
        thinking = {"type": "enabled", "budget_tokens": 7}
        events = api.server.anthropic.messages.create(**body, thinking=thinking)
        (last,) = (event.delta for event in events if event.type == "message_delta")
        return raw.content[0].thinking, last.reasoning_cut
    return raw.content[0].thinking, raw.reasoning_cut


def test_reasoning_ends_at_its_budget_and_the_answer_follows(api):
    reply = ask(api, 7, schema=FLAG)
    assert reasoning(api, reply.raw) == ("aaaaaaa", True)
    assert (json.loads(reply.text), reply.stop) == ({"on": True}, "stop")
    if isinstance(api, Responses):
        assert reply.raw.usage.output_tokens_details.reasoning_tokens == 7


def test_calls_follow_reasoning(api):
    reply = ask(api, 3, tools={"switch": FLAG}, tool_choice=api.named("switch"))
    assert reasoning(api, reply.raw) == ("aaa", True)
    assert [(call.name, call.input) for call in reply.calls] == [("switch", {"on": True})]


def test_the_limit_on_tokens_outranks_a_larger_budget(api):
    reply = ask(api, 2**40, schema=FLAG, limit=60)
    assert (json.loads(reply.text), reply.stop) == ({"on": True}, "length")


def test_without_a_budget_the_template_does_not_open_reasoning(api):
    plain, thinking = api.ask(schema=FLAG), ask(api, 0, schema=FLAG)
    assert plain.input_tokens + len("<think>\n") == thinking.input_tokens
    assert json.loads(plain.text) == json.loads(thinking.text) == {"on": True}
