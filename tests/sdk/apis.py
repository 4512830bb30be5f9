"""One way to ask all three APIs, so that a test is written once. Streams are put together by the
SDKs' own helpers."""

import json
from dataclasses import dataclass

import anthropic
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

HELLO = [{"role": "user", "content": "Hello"}]


@dataclass
class Call:
    id: str
    name: str
    # The arguments, or a custom tool's text.
    input: object


@dataclass
class Reply:
    text: str
    calls: list[Call]
    # "stop", "tool_calls" or "length", from each API's own words.
    stop: str
    input_tokens: int
    output_tokens: int
    # What a client appends to its conversation.
    turns: list
    raw: object


class Api:
    def __init__(self, server, stream=False):
        self.server, self.stream = server, stream

    def ask(self, turns=HELLO, *, schema=None, tools=None, limit=300, extra=None, **options):
        """`tools` holds schemas by name. `extra` goes into the body as it is."""
        if schema is not None:
            options.update(self.format(schema))
        if tools is not None:
            options["tools"] = [self.tool(name, schema) for name, schema in tools.items()]
        body = {"model": self.server.model, self.turns_key: turns, self.limit_key: limit}
        return self.send({**body, **options, "extra_body": extra})


class Chat(Api):
    path, turns_key, limit_key = "/v1/chat/completions", "messages", "max_completion_tokens"
    schema_pointer = "/response_format/json_schema/schema"
    tool_pointer = "/tools/1/function/parameters"
    sdk, auto, required, none = openai, "auto", "required", "none"

    def format(self, schema):
        spec = {"name": "answer", "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": spec}}

    def tool(self, name, schema):
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    def custom_tool(self, name, syntax, definition):
        grammar = {"type": "grammar", "grammar": {"syntax": syntax, "definition": definition}}
        return {"type": "custom", "custom": {"name": name, "format": grammar}}

    def named(self, name, kind="function"):
        return {"type": kind, kind: {"name": name}}

    def allowed(self, mode, name):
        return {
            "type": "allowed_tools",
            "allowed_tools": {"mode": mode, "tools": [self.named(name)]},
        }

    def one_call(self):
        return {"tool_choice": "required", "parallel_tool_calls": False}

    def results(self, ids):
        return [{"role": "tool", "tool_call_id": id, "content": "Done"} for id in ids]

    def send(self, body):
        # The SDK's type for chunks has no custom calls.
        is_typed = not (self.stream and "custom" in json.dumps(body.get("tools")))
        client = self.server.openai if is_typed else self.server.lenient_openai
        if self.stream:
            state, options = ChatCompletionStreamState(), {"include_usage": True}
            for chunk in client.chat.completions.create(
                **body, stream=True, stream_options=options
            ):
                state.handle_chunk(chunk)
            raw = state.current_completion_snapshot
        else:
            raw = client.chat.completions.create(**body)
        (choice,), usage = raw.choices, raw.usage
        assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens
        message = choice.message.model_dump(warnings=False)
        calls = [
            Call(call["id"], call["custom"]["name"], call["custom"]["input"])
            if call["type"] == "custom"
            else Call(
                call["id"], call["function"]["name"], json.loads(call["function"]["arguments"])
            )
            for call in message["tool_calls"] or []
        ]
        counts = usage.prompt_tokens, usage.completion_tokens
        return Reply(message["content"] or "", calls, choice.finish_reason, *counts, [message], raw)


class Responses(Api):
    path, turns_key, limit_key = "/v1/responses", "input", "max_output_tokens"
    schema_pointer, tool_pointer = "/text/format/schema", "/tools/1/parameters"
    sdk, auto, required, none = openai, "auto", "required", "none"
    one_call = Chat.one_call

    def format(self, schema):
        return {"text": {"format": {"type": "json_schema", "name": "answer", "schema": schema}}}

    def tool(self, name, schema):
        return {"type": "function", "name": name, "parameters": schema, "strict": None}

    def custom_tool(self, name, syntax, definition):
        grammar = {"type": "grammar", "syntax": syntax, "definition": definition}
        return {"type": "custom", "name": name, "format": grammar}

    def named(self, name, kind="function"):
        return {"type": kind, "name": name}

    def allowed(self, mode, name):
        return {"type": "allowed_tools", "mode": mode, "tools": [self.named(name)]}

    def results(self, ids):
        return [{"type": "function_call_output", "call_id": id, "output": "Done"} for id in ids]

    def send(self, body):
        responses = self.server.openai.responses
        raw = self.streamed(body) if self.stream else responses.create(**body)
        calls = [
            Call(item.call_id, item.name, json.loads(item.arguments))
            if item.type == "function_call"
            else Call(item.call_id, item.name, item.input)
            for item in raw.output
            if item.type not in ("message", "reasoning")
        ]
        assert raw.output[-1].status == raw.status
        if raw.status == "incomplete":
            stop = {"max_output_tokens": "length"}[raw.incomplete_details.reason]
        else:
            stop = {"completed": "tool_calls" if calls else "stop"}[raw.status]
        counts = raw.usage.input_tokens, raw.usage.output_tokens
        return Reply(raw.output_text, calls, stop, *counts, raw.output, raw)

    def streamed(self, body):
        with self.server.openai.responses.stream(**body) as stream:
            events = list(stream)
        response = events[-1].response
        assert events[-1].type == f"response.{response.status}"
        assert [event.sequence_number for event in events] == list(range(len(events)))
        done = [event.item for event in events if event.type == "response.output_item.done"]
        assert [(it.id, it.status) for it in done] == [(it.id, it.status) for it in response.output]
        for item in response.output:
            deltas = [it.delta for it in events if hasattr(it, "delta") and it.item_id == item.id]
            if item.type in ("message", "reasoning"):
                assert "".join(deltas) == item.content[0].text
            else:
                assert "".join(deltas) == getattr(item, "arguments", getattr(item, "input", None))
        return response


class Messages(Api):
    path, turns_key, limit_key = "/v1/messages", "messages", "max_tokens"
    schema_pointer, tool_pointer = "/output_config/format/schema", "/tools/1/input_schema"
    sdk, auto, required, none = anthropic, {"type": "auto"}, {"type": "any"}, {"type": "none"}

    def format(self, schema):
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def tool(self, name, schema):
        return {"name": name, "input_schema": schema}

    def named(self, name):
        return {"type": "tool", "name": name}

    def one_call(self):
        return {"tool_choice": {"type": "any", "disable_parallel_tool_use": True}}

    def results(self, ids):
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": "Done"} for id in ids]
        return [{"role": "user", "content": blocks}] if blocks else []

    def send(self, body):
        messages = self.server.anthropic.messages
        if self.stream:
            with messages.stream(**body) as stream:
                raw = stream.get_final_message()
        else:
            raw = messages.create(**body)
        text = "".join(block.text for block in raw.content if block.type == "text")
        calls = [Call(it.id, it.name, it.input) for it in raw.content if it.type == "tool_use"]
        stops = {"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls"}
        stop = {**stops, "max_tokens": "length"}[raw.stop_reason]
        counts = raw.usage.input_tokens, raw.usage.output_tokens
        return Reply(
            text, calls, stop, *counts, [{"role": "assistant", "content": raw.content}], raw
        )
