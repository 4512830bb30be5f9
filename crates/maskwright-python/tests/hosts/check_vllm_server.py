"""Requests to `vllm serve`, with speculation and without."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import support
from support import SCHEMA, TOOL, assert_fits_schema, matches, response_format

COMMON = [
    *("serve", support.MODEL, "--enforce-eager"),
    *("--max-model-len=1024", "--max-num-batched-tokens=4096", "--max-num-seqs=16"),
    *("--enable-auto-tool-choice", "--tool-call-parser=hermes"),
]
MODES = {
    "asynchronous": ["--async-scheduling"],
    "speculative": [
        "--no-async-scheduling",
        '--speculative-config={"method": "ngram", "num_speculative_tokens": 3}',
    ],
}


def test_the_rust_front_end():
    settings = {"MASKWRIGHT_VLLM": "1", "VLLM_USE_RUST_FRONTEND": "1"}
    with support.serve("vllm", *COMMON, **settings) as server:
        assert server.text(structured_outputs={"choice": ["a|b"]}) == "a|b"
        response = server.chat(response_format=response_format(support.UNSATISFIABLE))
        assert response.status_code == 400
        assert "at the root: unsatisfiable" in response.text


@pytest.fixture(scope="module", params=MODES)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def server(mode):
    with support.serve("vllm", *COMMON, *MODES[mode], MASKWRIGHT_VLLM="1") as server:
        yield server


KINDS = {
    "schema": ({"response_format": response_format(SCHEMA)}, assert_fits_schema),
    "tag": ({"response_format": support.TAG}, support.assert_fits_tag),
    "regex": ({"structured_outputs": {"regex": "[a-f]{3}-[0-9]"}}, matches("[a-f]{3}-[0-9]")),
    "empty regex": ({"structured_outputs": {"regex": ""}}, lambda text: matches("")(text or "")),
    "choice": ({"structured_outputs": {"choice": ["a|b", "é"]}}, matches(r"a\|b|é")),
    "gbnf": ({"structured_outputs": {"grammar": support.GBNF}}, matches(support.GBNF_TEXT)),
    "lark": ({"structured_outputs": {"grammar": support.LARK}}, matches(support.LARK_TEXT)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_request(server, kind):
    body, check = KINDS[kind]
    check(server.text(**body))


def test_json_mode(server):
    # The bias keeps so small a model from going on for long.
    text = server.text(
        response_format={"type": "json_object"}, logit_bias={support.CLOSING_BRACE: 100}
    )
    assert isinstance(json.loads(text), dict)


def test_a_batch_of_different_kinds_and_free_text(server):
    with ThreadPoolExecutor(len(KINDS) + 1) as pool:
        free = pool.submit(server.chat, max_tokens=8)
        texts = list(pool.map(lambda case: server.text(**case[0]), KINDS.values()))
    assert free.result().json()["choices"][0]["message"]["content"]
    for text, (_, check) in zip(texts, KINDS.values(), strict=True):
        check(text)


@pytest.mark.parametrize("choice", support.FORCED_CHOICES)
def test_a_forced_tool_call(server, choice):
    reply = server.choice(tools=[TOOL], tool_choice=choice, parallel_tool_calls=False)
    [call] = reply["message"]["tool_calls"]
    assert call["function"]["name"] == "census"
    assert_fits_schema(call["function"]["arguments"])


def test_a_tool_may_be_called_beside_a_format_that_xgrammar_lacks(server):
    body = {"tools": [TOOL], "response_format": response_format(SCHEMA)}
    assert_fits_schema(server.text(**body, logit_bias={support.LESS_THAN: -100}))
    reply = server.choice(**body, parallel_tool_calls=False, logit_bias={support.LESS_THAN: 30})
    assert_fits_schema(reply["message"]["tool_calls"][0]["function"]["arguments"])


def test_a_request_s_stop_token_waits_for_the_grammar(server):
    eager = {"stop_token_ids": [support.SPECIAL], "logit_bias": {support.SPECIAL: 100}}
    reply = server.choice(structured_outputs={"regex": "[0-9]{3}"}, **eager)
    assert reply["stop_reason"] == support.SPECIAL
    assert re.match("[0-9]{3}", reply["message"]["content"])


def test_free_text_follows_the_grammar_under_ignore_eos(server):
    reply = server.chat(structured_outputs={"choice": ["yes"]}, ignore_eos=True, max_tokens=12)
    [choice] = reply.json()["choices"]
    assert choice["finish_reason"] == "length"
    assert choice["message"]["content"].startswith("yes")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"response_format": response_format(support.UNSATISFIABLE)}, "unsatisfiable"),
        ({"response_format": response_format(support.MISSPELLED)}, "/properties/age/minimum"),
        ({"structured_outputs": {"json": "{"}}, "JSON"),
        ({"structured_outputs": {"regex": r"(a)\1"}}, "back-reference"),
        ({"structured_outputs": {"grammar": "root ::= missing"}}, "missing"),
        ({"structured_outputs": {"structural_tag": '{"format": {"type": "x"}}'}}, "/format/type"),
        ({"structured_outputs": {"choice": []}}, "empty list"),
        (
            {"structured_outputs": {"regex": "a"}, "stop_token_ids": [support.LETTER_A]},
            "unusable stop tokens",
        ),
    ],
)
def test_a_bad_request_is_a_client_error_and_the_server_goes_on(server, body, reason):
    response = server.chat(**body)
    assert response.status_code == 400
    assert reason in response.text
    assert server.text(structured_outputs={"choice": ["fine"]}) == "fine"


def test_a_stream_carries_the_error(server):
    response = server.chat(response_format=response_format(support.UNSATISFIABLE), stream=True)
    error = json.loads(response.text.splitlines()[0].removeprefix("data: "))["error"]
    assert error["code"] == 400
    assert "unsatisfiable" in error["message"]


def test_drafts_are_both_accepted_and_refused(server, mode):
    assert server.text(structured_outputs={"regex": "(Paris in JSON. ){3}!"}).endswith("!")
    metrics = server.client.get("/metrics").text
    counts = dict(re.findall(r"spec_decode_num_(draft|accepted)_tokens_total\S* (\S+)\n", metrics))
    if mode == "speculative":
        assert 0 < float(counts["accepted"]) < float(counts["draft"])
    else:
        assert not counts
