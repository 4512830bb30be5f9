"""What is refused, and the shape that each vendor's errors have."""

import json

import anthropic
import pytest
from openai.types import ErrorObject

from apis import HELLO, Chat, Messages, Responses

IMAGE = [{"role": "user", "content": [{"type": "image_url"}]}]
CALL = {"type": "function_call", "call_id": "1", "name": "f", "arguments": "[]"}
JSON_MODE = {"response_format": {"type": "json_object"}}
REGEX = {"structured_outputs": {"regex": "a"}}


def post(server, api, **fields):
    body = {"model": server.model, api.turns_key: HELLO, api.limit_key: 2, **fields}
    return server.http.post(api.path, content=json.dumps(body))


def message(api, response, status=400):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json")
    if api is Messages:
        return anthropic.types.ErrorResponse.model_validate(response.json()).error.message
    return ErrorObject.model_validate(response.json()["error"]).message


@pytest.mark.parametrize(
    ("api", "fields", "pointer"),
    [
        (Chat, {"n": 2}, "/n"),
        (Chat, {"logprobs": True}, "/logprobs"),
        (Chat, {"logit_bias": {"1": 5}}, "/logit_bias"),
        (Chat, {"functions": []}, "/functions"),
        (Chat, {"guided_json": {}}, "/guided_json"),
        (Chat, {"temperature": 2.5}, "/temperature"),
        (Chat, {"max_completion_tokens": 0}, "/max_completion_tokens"),
        (Chat, {"stream": "yes"}, "/stream"),
        (Chat, {"model": None}, "/model"),
        (Chat, {"messages": []}, "/messages"),
        (Chat, {"messages": IMAGE}, "/messages/0/content/0/type"),
        (Chat, {"messages": [{"role": "user", "content": "\ud800"}]}, "/messages/0/content"),
        (Chat, {"messages": [{"role": "robot", "content": ""}]}, "/messages/0/role"),
        (Chat, {"messages": [{"role": "tool", "content": ""}]}, "/messages/0/tool_call_id"),
        (Chat, {"stop": ""}, "/stop"),
        (Chat, {"stop": "a", **JSON_MODE}, "/stop"),
        (Chat, {**REGEX, **JSON_MODE}, "/structured_outputs/regex"),
        (Chat, {**REGEX, "tools": [{"name": "f"}]}, "/structured_outputs/regex"),
        (Chat, {"structured_outputs": {"grammar": "start: ("}}, "/structured_outputs/grammar"),
        (
            Chat,
            {"structured_outputs": {"whitespace_pattern": ""}},
            "/structured_outputs/whitespace_pattern",
        ),
        (Chat, {"tools": [{"function": {"name": "f", "schema": {}}}]}, "/tools/0/function/schema"),
        (Responses, {"previous_response_id": "resp_1"}, "/previous_response_id"),
        (Responses, {"background": True}, "/background"),
        (Responses, {"thinking_token_budget": 5}, "/thinking_token_budget"),
        (Chat, {"thinking_token_budget": -2}, "/thinking_token_budget"),
        (Responses, {"reasoning": {"effort": "high"}}, "/reasoning/effort"),
        (Responses, {"include": ["message.output_text.logprobs"]}, "/include/0"),
        (Responses, {"input": [{"type": "item_reference", "id": "1"}]}, "/input/0/type"),
        (Responses, {"input": [CALL]}, "/input/0/arguments"),
        (Messages, {"max_tokens": None}, "/max_tokens"),
        (Messages, {"thinking": {"type": "enabled", "budget_tokens": 1024}}, "/thinking"),
        (Messages, {"messages": [*HELLO, {"role": "assistant", "content": "{"}]}, "/messages"),
        (Messages, {"tools": [{"type": "custom", "name": "f"}]}, "/tools/0/input_schema"),
    ],
)
def test_a_parameter_is_refused_by_its_pointer(server, api, fields, pointer):
    assert message(api, post(server, api, **fields)).startswith(f"at {pointer}: ")


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (Chat, {"n": 1, "logprobs": False, "logit_bias": {}, "user": "me", "store": True}),
        (Chat, {"tools": [], "tool_choice": "none", "stop": [], "audio": None, "other": None}),
        (Chat, {"response_format": {"type": "text"}, "repetition_penalty": 1.0}),
        (Responses, {"include": ["reasoning.encrypted_content"], "truncation": "disabled"}),
        (Responses, {"metadata": {"a": "b"}, "reasoning": {}, "previous_response_id": None}),
        (Messages, {"metadata": {"user_id": "me"}, "thinking": {"type": "disabled"}}),
    ],
)
def test_a_parameter_that_changes_nothing_is_accepted(server, api, fields):
    response = post(server, api, **fields)
    assert response.status_code == 200 and '"aa"' in response.text


@pytest.mark.parametrize("api", [Chat, Responses, Messages])
def test_each_api_has_its_own_error_bodies(server, api):
    def raw(content):
        return server.http.post(api.path, content=content)

    assert "line 1 column 2" in message(api, raw("{]"))
    assert "not JSON" in message(api, raw(b'"\xff"'))
    assert "expected an object" in message(api, raw("[" * 200_000 + "]" * 200_000))
    assert server.model in message(api, post(server, api, model="other"), 404)
    assert "method" in message(api, server.http.get(api.path), 405)
    assert "route" in message(api, server.http.get(f"{api.path}/1"), 404)
    long = {api.turns_key: [{"role": "user", "content": "x" * 9000}]}
    for fields in [long] if api is Messages else [long, {api.limit_key: 10**30}]:
        assert "context of 8192" in message(api, post(server, api, **fields))


def test_openai_errors_have_a_code_and_a_parameter(server):
    assert (
        post(server, Chat, messages=IMAGE).json()["error"]["param"] == "messages[0].content[0].type"
    )
    assert post(server, Chat, model="other").json()["error"]["code"] == "model_not_found"
    crowded = {
        "messages": [{"role": "user", "content": "x" * 8100}],
        "structured_outputs": {"regex": "a{90}"},
    }
    for too_long in [
        post(server, Chat, max_completion_tokens=9000),
        post(server, Chat, max_completion_tokens=None, **crowded),
    ]:
        assert too_long.json()["error"]["code"] == "context_length_exceeded"


def test_deep_nesting_is_refused(server):
    deep = '{"items":' * 50_000 + "{}" + "}" * 50_000
    use = {"type": "tool_use", "id": "1", "name": "f", "input": "DEEP"}
    history = [{"role": "assistant", "content": [use]}, *Messages(server).results(["1"])]
    for fields in [
        Messages(server).format("DEEP"),
        {"tools": [{"name": "f", "input_schema": "DEEP"}]},
        {"messages": history},
        {"thinking": "DEEP"},
    ]:
        body = json.dumps({"model": server.model, "messages": HELLO, "max_tokens": 9, **fields})
        assert message(
            Messages, server.http.post(Messages.path, content=body.replace('"DEEP"', deep))
        )


def test_a_large_body_is_refused_with_or_without_its_length(server, api):
    with pytest.raises(api.sdk.APIStatusError, match="limit of 2097152 bytes") as refusal:
        api.ask([{"role": "user", "content": "x" * 10_000_000}])
    assert refusal.value.status_code == 413
    assert server.http.post(api.path, content=iter([b" " * 1_000_000] * 3)).status_code == 413
