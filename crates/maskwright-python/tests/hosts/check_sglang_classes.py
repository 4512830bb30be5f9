"""The backend under SGLang's own classes, in this process."""

import json

import pytest
import support
import torch
from sglang.srt.constrained.base_grammar_backend import InvalidGrammarObject, create_grammar_backend
from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.hf_transformers.tokenizer import get_tokenizer
from sglang.srt.parser import inkling_tokenizer as inkling
from sglang.srt.plugins import load_plugins
from sglang.srt.runtime_context import get_context
from sglang.srt.sampling.grammar_mask import build_grammar_mask, build_verify_grammar_mask
from sglang.srt.sampling.host_verify_tree import HostVerifyTree
from support import SCHEMA, STOP, WIDTH, allowed

import maskwright
from maskwright.hosts.sglang.backend import MaskwrightBackend

EVERYTHING = set(range(WIDTH))


def create_backend(tokenizer, width=WIDTH, **settings):
    load_plugins()
    with get_context().override_server_args(grammar_backend="maskwright", **settings):
        return create_grammar_backend(None, tokenizer, width, {STOP})


def start(backend, kind, source, *, reasoning=False):
    """Compiles, and then takes a copy from the cache, as every later request does."""
    key = (kind, source if isinstance(source, str) else json.dumps(source))
    compiled, is_cached = backend.get_cached_or_future_value(key, reasoning)
    if not is_cached:
        backend.set_cache(key, compiled.result().copy())
    return backend.get_cached_or_future_value(key, reasoning)[0]


def masks(*grammars):
    mask = build_grammar_mask(list(grammars), vocab_size=WIDTH, device="cpu")
    return [allowed(row) for row in mask.vocab_mask]


def tree_masks(grammar, tokens, children, siblings):
    """Node 0 is the last committed token."""
    tree = HostVerifyTree.from_host(*(torch.tensor([row]) for row in (children, siblings, tokens)))
    mask = build_verify_grammar_mask(grammars=[grammar], tree=tree, vocab_size=WIDTH, device="cpu")
    return [allowed(row) for row in mask.vocab_mask]


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    return get_tokenizer(support.model_with_markers(tmp_path_factory.mktemp("model")))


@pytest.fixture(scope="module")
def encode(tokenizer):
    return lambda text: tokenizer.encode(text, add_special_tokens=False)


@pytest.fixture(scope="module")
def backend(tokenizer):
    return create_backend(tokenizer)


@pytest.fixture(scope="module")
def reasoner(tokenizer):
    return create_backend(tokenizer, reasoning_parser="qwen3")


def test_a_batch_gets_a_row_for_each_request(backend, encode):
    one, two = start(backend, "regex", "1"), start(backend, "regex", "2")
    assert masks(one, two) == [set(encode("1")), set(encode("2"))]
    assert masks(one, None, two) == [set(encode("1")), EVERYTHING, set(encode("2"))]
    assert one.try_accept_tokens([*encode("1"), STOP])
    assert masks(one, two) == [EVERYTHING, set(encode("2"))]


def test_a_mask_is_applied_to_logits(backend, encode):
    logits = torch.zeros(1, WIDTH)
    build_grammar_mask([start(backend, "regex", "1")], vocab_size=WIDTH, device="cpu").apply(logits)
    assert logits[0].isfinite().nonzero().flatten().tolist() == encode("1")


def test_a_refusal_changes_nothing(backend, encode):
    grammar = start(backend, "regex", "12")
    assert not grammar.try_accept_tokens(encode("13"))
    for token in (*encode("2"), WIDTH):
        with pytest.raises(ValueError, match="does not allow"):
            grammar.accept_token(token)
    assert grammar.current_token is None
    assert grammar.try_accept_tokens([*encode("12"), STOP])
    assert (grammar.is_terminated(), grammar.current_token) == (True, STOP)


def test_a_tree_of_drafts_is_masked_and_rolled_back(backend, encode):
    grammar = start(backend, "regex", "1[23]|45")
    one, two, three, four, five = encode("12345")
    rows = tree_masks(
        grammar,
        tokens=[0, one, five, four, two, STOP],
        children=[1, 4, -1, -1, 5, -1],
        siblings=[-1, 2, 3, -1, -1, -1],
    )
    assert rows == [{one, four}, {two, three}, EVERYTHING, {five}, {STOP}, EVERYTHING]
    assert masks(grammar) == [{one, four}]


def test_reasoning_may_end_among_the_drafts(reasoner, encode):
    grammar = start(reasoner, "regex", "7", reasoning=True)
    for token in encode("Let me see"):
        grammar.accept_token(token)
    thinking = masks(grammar)[0]
    assert thinking == EVERYTHING - set(encode("<tool_call>"))
    rows = tree_masks(grammar, [0, *encode(".</think>7")], [1, 2, 3, -1], [-1] * 4)
    assert rows == [thinking, thinking, set(encode("7")), {STOP}]
    assert masks(grammar) == [thinking]
    assert masks(start(reasoner, "regex", "7", reasoning=False)) == [set(encode("7"))]


def test_a_tool_call_may_end_reasoning(reasoner, encode):
    grammar = start(reasoner, *tool_constraint("qwen", "required", strict=True), reasoning=True)
    for token in encode("Hm<tool_call>"):
        grammar.accept_token(token)
    assert masks(grammar)[0] <= set(encode("\n"))
    grammar.rollback(1)
    assert masks(grammar) == [EVERYTHING]


def test_a_step_over_a_limit_fails_its_request_alone(backend, tokenizer, encode):
    compiler = maskwright.Compiler(maskwright.Vocabulary.from_transformers(tokenizer), step_work=1)
    doomed = start(MaskwrightBackend(compiler, {}), "ebnf", support.AMBIGUOUS)
    assert masks(doomed, start(backend, "regex", "1")) == [EVERYTHING, set(encode("1"))]
    with pytest.raises(ValueError, match="step_work"):
        doomed.accept_token(*encode("a"))


def test_the_cache_is_charged_for_each_grammar(backend):
    backend.reset()
    grammar = start(backend, "json", SCHEMA)
    assert 0 < grammar.memory_size_bytes() < backend.cache_size_bytes < 1 << 20


def test_any_json(backend, encode):
    assert start(backend, "json", "$$ANY$$").try_accept_tokens([*encode("[1, null]"), STOP])
    tag = {"structures": [{"begin": "<a>", "schema": None, "end": "</a>"}], "triggers": ["<a>"]}
    grammar = start(backend, "structural_tag", tag)
    assert not grammar.try_accept_tokens(encode("<a>oops"))
    assert grammar.try_accept_tokens([*encode("<a>[1]</a>"), STOP])


@pytest.mark.parametrize("tag", ["{", "[]", '{"structures": 1}', '{"structures": [1]}'])
def test_a_malformed_tag_is_an_invalid_grammar(backend, tag):
    assert isinstance(start(backend, "structural_tag", tag), InvalidGrammarObject)


@pytest.mark.parametrize(
    ("setting", "longest_run"),
    [
        ({"constrained_json_disable_any_whitespace": True}, ""),
        ({"constrained_json_max_whitespace_cnt": 0}, ""),
        ({"constrained_json_max_whitespace_cnt": 2}, "  "),
    ],
)
def test_the_whitespace_settings(tokenizer, encode, setting, longest_run):
    bounded = start(create_backend(tokenizer, **setting), "json", {})
    too_wide = encode(f"[1,{longest_run} 2]")
    assert not bounded.try_accept_tokens(too_wide)
    assert bounded.try_accept_tokens(encode(f"[1,{longest_run}2]"))


def test_json_has_one_space_at_most_by_default(backend, encode):
    grammar = start(backend, "json", {})
    assert not grammar.try_accept_tokens(encode("[1,  2]"))
    assert grammar.try_accept_tokens(encode("[1, 2]"))


@pytest.mark.parametrize(
    "setting",
    [{"constrained_json_whitespace_pattern": " ?"}, {"constrained_json_max_whitespace_cnt": -1}],
)
def test_whitespace_settings_that_cannot_be_followed_stop_the_server(tokenizer, setting):
    with pytest.raises(ValueError, match="--constrained-json"):
        create_backend(tokenizer, **setting)


def tool_constraint(family, choice, *, strict):
    request = ChatCompletionRequest(messages=[], tools=support.tools(strict), tool_choice=choice)
    constraint = FunctionCallParser(request.tools, family).get_structure_constraint(
        request.tool_choice, allow_auto_structural_tag=False
    )
    match constraint:
        case ("structural_tag", tag):
            return "structural_tag", tag.model_dump(by_alias=True)
        case ("json_schema", schema):
            return "json", schema
    return constraint


NEED_THEIR_MODEL = {"beam", "ergo", "response_template"}
NEVER_CONSTRAINED = {"hunyuan", "muse", "spark25"}
UNSUPPORTED = {"kimi_k3"}  # It puts an XML style on strings.
FAMILIES = FunctionCallParser.ToolCallParserEnum.keys()


@pytest.mark.parametrize(
    "family", sorted(FAMILIES - NEED_THEIR_MODEL - NEVER_CONSTRAINED - UNSUPPORTED)
)
def test_the_constraints_that_sglang_builds_for_tools_compile(backend, family):
    constraints = [
        tool_constraint(family, choice, strict=strict)
        for choice in support.TOOL_CHOICES
        for strict in (False, True)
    ]
    grammars = [start(backend, *constraint) for constraint in constraints if constraint]
    assert grammars
    assert not [grammar for grammar in grammars if isinstance(grammar, InvalidGrammarObject)]
    assert all(masks(*grammars))


def test_mistral_s_tokenizer(tmp_path):
    tokenizer = get_tokenizer(support.tekken_model(tmp_path), tokenizer_mode="mistral")
    grammar = start(create_backend(tokenizer, len(tokenizer)), "regex", ".+")
    assert not grammar.try_accept_tokens(tokenizer.convert_tokens_to_ids(["[TOOL_CALLS]"]))
    text = tokenizer.encode("Grüße, 世界", add_special_tokens=False)
    assert grammar.try_accept_tokens([*text, tokenizer.eos_token_id])


@pytest.mark.parametrize(
    ("kind", "source"),
    [("json", {"const": 7}), ("regex", "7"), ("ebnf", 'root ::= "7"'), ("ebnf", 'start: "7"')],
)
def test_an_answer_in_a_frame_of_messages_with_a_tiktoken_tokenizer(tmp_path, kind, source):
    ids = inkling.INKLING_SPECIAL_TOKEN_IDS
    special = ids | {"<|eos|>": 256}
    file = {
        "word_split": "V1",
        "regular_tokens": [{"bytes": [byte], "token": byte} for byte in range(256)],
        "special_tokens": [{"bytes": [*name.encode()], "token": special[name]} for name in special],
    }
    (tmp_path / "tokens.json").write_text(json.dumps(file))
    tokenizer = get_tokenizer(str(tmp_path / "tokens.json"))
    backend = create_backend(tokenizer, tokenizer.vocab_size, reasoning_parser="inkling")
    grammar = start(backend, kind, source, reasoning=True)
    begin, end = ids[inkling.MESSAGE_MODEL], ids[inkling.END_MESSAGE]
    assert grammar.try_accept_tokens([begin, ids[inkling.CONTENT_THINKING], *b"Hm", end])
    assert grammar.try_accept_tokens([begin, ids[inkling.CONTENT_TEXT]])
    assert not grammar.try_accept_tokens([*b"8"])
    assert grammar.try_accept_tokens([*b"7", end, ids[inkling.CONTENT_MODEL_END_SAMPLING]])
    assert grammar.is_terminated()


def test_installing_only_adds_a_choice():
    code = """
import sys
from sglang.srt.plugins import load_plugins
from sglang.srt.server_args import GRAMMAR_BACKEND_CHOICES
load_plugins()
assert GRAMMAR_BACKEND_CHOICES[-1] == "maskwright"
assert "maskwright.hosts.sglang.backend" not in sys.modules
"""
    result = support.run_python(code)
    assert result.returncode == 0, result.stderr
