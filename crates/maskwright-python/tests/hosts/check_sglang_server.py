"""Requests to `sglang serve`, with a reasoning parser and without."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import support
from support import SCHEMA, TOOL, assert_fits_schema, matches, response_format

COMMON = [
    *("serve", f"--model-path={support.MODEL}", "--grammar-backend=maskwright", "--device=cpu"),
    *("--context-length=1024", "--max-total-tokens=8192", "--tool-call-parser=qwen"),
]
KINDS = {
    "schema": ({"response_format": response_format(SCHEMA)}, assert_fits_schema),
    "tag": ({"response_format": support.TAG}, support.assert_fits_tag),
    "regex": ({"regex": "[a-f]{3}-[0-9]"}, matches("[a-f]{3}-[0-9]")),
    "gbnf": ({"ebnf": support.GBNF}, matches(support.GBNF_TEXT)),
    "lark": ({"ebnf": support.LARK}, matches(support.LARK_TEXT)),
}


class TestPlain:
    @pytest.fixture(scope="class")
    @staticmethod
    def server():
        with support.serve("sglang", *COMMON) as server:
            yield server

    @pytest.mark.parametrize("kind", KINDS)
    def test_each_kind_of_request(self, server, kind):
        body, check = KINDS[kind]
        check(server.text(**body))

    def test_json_mode(self, server):
        # The bias keeps so small a model from going on for long.
        text = server.text(
            response_format={"type": "json_object"}, logit_bias={support.CLOSING_BRACE: 100}
        )
        assert isinstance(json.loads(text), dict)

    @pytest.mark.parametrize("with_free_text", [False, True])
    def test_a_sampled_batch_of_different_kinds(self, server, with_free_text):
        with ThreadPoolExecutor(len(KINDS) + 1) as pool:
            if with_free_text:
                pool.submit(server.chat, max_tokens=20)
            replies = pool.map(
                lambda case: server.text(**case[0], temperature=0.7, max_tokens=600), KINDS.values()
            )
            for text, (_, check) in zip(replies, KINDS.values(), strict=True):
                check(text)

    @pytest.mark.parametrize("choice", support.FORCED_CHOICES)
    def test_a_forced_tool_call(self, server, choice):
        stop_soon = {support.STOP: 100}
        reply = server.choice(tools=[TOOL], tool_choice=choice, logit_bias=stop_soon)
        [call] = reply["message"]["tool_calls"]
        assert call["function"]["name"] == "census"
        assert_fits_schema(call["function"]["arguments"])

    @pytest.mark.parametrize(
        ("body", "reason"),
        [
            ({"response_format": response_format(support.UNSATISFIABLE)}, "unsatisfiable"),
            ({"response_format": response_format(support.MISSPELLED)}, "/properties/age/minimum"),
            ({"regex": r"(a)\1"}, "back-reference"),
            ({"ebnf": "root ::= missing"}, "missing"),
        ],
    )
    def test_a_bad_request_is_a_client_error_and_the_server_goes_on(self, server, body, reason):
        for _compiled_then_cached in range(2):
            response = server.chat(**body)
            assert response.status_code == 400
            assert reason in response.text
        assert server.text(regex="fine") == "fine"


class TestReasoning:
    @pytest.fixture(scope="class")
    @staticmethod
    def server():
        # SmolLM2 cannot reason, but strict thinking makes it close the block after a few tokens.
        flags = ("--reasoning-parser=deepseek-r1", "--enable-strict-thinking")
        with support.serve("sglang", *COMMON, *flags, SGLANG_MAX_THINK_TOKENS="6") as server:
            yield server

    def test_the_grammar_waits_for_the_end_of_reasoning(self, server):
        for _compiled_then_cached in range(2):
            message = server.choice(response_format=response_format(SCHEMA))["message"]
            assert message["reasoning_content"]
            assert not message["reasoning_content"].startswith('{"city')
            assert_fits_schema(message["content"])

    def test_reasoning_is_bounded_without_a_grammar_too(self, server):
        message = server.chat(max_tokens=16).json()["choices"][0]["message"]
        assert message["reasoning_content"]
        assert message["content"]
