"""The backend under vLLM's own engine classes, in this process."""

import json
from functools import partial

import pytest
import support
from mistral_common.protocol.instruct.request import ChatCompletionRequest as MistralRequest
from support import SCHEMA, STOP, allowed
from vllm import LLM, SamplingParams
from vllm.engine.arg_utils import EngineArgs
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.plugins import load_general_plugins
from vllm.sampling_params import BeamSearchParams, StructuredOutputsParams
from vllm.tokenizers import get_tokenizer
from vllm.tool_parsers import structural_tag_registry
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager
from vllm.v1.structured_output.backend_types import StructuredOutputOptions

import maskwright
from maskwright.hosts.vllm import register
from maskwright.hosts.vllm.backend import MaskwrightBackend, MaskwrightGrammar

SMALL = {"max_model_len": 1024, "max_num_batched_tokens": 4096, "async_scheduling": False}
DRAFTS = 3


@pytest.fixture(scope="module", autouse=True)
def selected():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MASKWRIGHT_VLLM", "1")
        patch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        load_general_plugins()
        yield


class Engine:
    """A `StructuredOutputManager`, and requests that have been through the front end's checks."""

    def __init__(self, model=support.MODEL, drafts=DRAFTS, reasoning="", **structured_outputs):
        speculation = {"method": "ngram", "num_speculative_tokens": drafts} if drafts else None
        arguments = EngineArgs(model, speculative_config=speculation, max_num_seqs=256, **SMALL)
        arguments.reasoning_parser = reasoning
        arguments.structured_outputs_config = type(arguments.structured_outputs_config)(
            **structured_outputs
        )
        self.config = arguments.create_engine_config()
        self.manager = StructuredOutputManager(self.config)
        self.tokenizer = self.manager.tokenizer

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def request(self, stop_token_ids=None, **constraint):
        params = SamplingParams(
            structured_outputs=StructuredOutputsParams(**constraint), stop_token_ids=stop_token_ids
        )
        config = self.config
        for _offline_users_reuse_params in range(2):
            params.verify(
                config.model_config, None, config.structured_outputs_config, self.tokenizer
            )
        params.update_from_generation_config({}, STOP)
        request = Request(str(id(params)), self.encode("Hello"), params, None)
        self.manager.grammar_init(request)
        request.structured_output_request._grammar.result()
        return request

    def masks(self, request, drafts=()):
        key = request.request_id
        rows = self.manager.grammar_bitmask({key: request}, [key], {key: list(drafts)})
        return [allowed(row) for row in rows[: len(drafts) + 1]]

    def commit(self, request, tokens):
        request.append_output_token_ids(tokens)
        return self.manager.accept_tokens(request, tokens)


@pytest.fixture(scope="module")
def engine():
    return Engine()


def grammar_of(request):
    return request.structured_output_request.grammar


def test_drafts_are_masked_in_turn_and_rolled_back(engine):
    request = engine.request(regex="[0-9]{2}")
    digits = set(engine.encode("0123456789"))
    rows = engine.masks(request, [*engine.encode("42"), STOP])
    assert rows[:3] == [digits, digits, {STOP}]
    assert engine.masks(request) == [digits]
    assert not grammar_of(request).is_terminated()


def test_drafts_are_trimmed_after_the_first_that_is_refused(engine):
    request = engine.request(regex="[0-9]{3}")
    drafts = [*engine.encode("4"), *engine.encode("x"), *engine.encode("2")]
    assert engine.manager.trim_spec_tokens(request, drafts) == drafts[:2]


def test_a_refusal_changes_nothing(engine):
    grammar = grammar_of(engine.request(regex="12"))
    assert not grammar.accept_tokens("", engine.encode("13"))
    assert not grammar.accept_tokens("", [support.WIDTH])
    assert grammar.validate_tokens([support.WIDTH]) == []
    assert grammar.accept_tokens("", [])
    assert grammar.accept_tokens("", [*engine.encode("12"), STOP])
    assert grammar.is_terminated()


def test_tokens_after_the_stop_are_ignored_and_the_stop_can_be_undone(engine):
    grammar = grammar_of(engine.request(regex="1"))
    assert grammar.accept_tokens("", [*engine.encode("1"), STOP, *engine.encode("more")])
    assert grammar.accept_tokens("", engine.encode("and more"))
    grammar.rollback(1)
    assert not grammar.is_terminated()
    assert grammar.validate_tokens([STOP]) == [STOP]
    grammar.reset()
    assert grammar.validate_tokens([STOP]) == []


def test_stop_tokens_belong_to_one_request(engine):
    [word] = engine.encode(" Paris")
    own = engine.request(regex="[a-zA-Z ]+", stop_token_ids=[word])
    other = engine.request(regex="[a-zA-Z ]+")
    assert word not in engine.masks(own)[0]
    assert word in engine.masks(other)[0]
    assert engine.commit(own, [*engine.encode("In"), word])
    assert grammar_of(own).is_terminated()


def test_a_step_over_a_limit_fails_its_request_alone(engine):
    healthy, doomed = engine.request(regex="a+"), engine.request(regex="a+")
    vocabulary = maskwright.Vocabulary.from_transformers(engine.tokenizer)
    grammar = maskwright.Compiler(vocabulary, step_work=1).gbnf(support.AMBIGUOUS)
    doomed.structured_output_request.grammar = MaskwrightGrammar(grammar.matcher())
    requests = {"doomed": doomed, "healthy": healthy}
    drafts = dict.fromkeys(requests, engine.encode("a"))
    rows = engine.manager.grammar_bitmask(requests, list(requests), drafts)
    assert allowed(rows[0])
    assert grammar_of(doomed).failure.kind == "limit_exceeded"
    assert not engine.commit(doomed, engine.encode("a"))
    assert engine.commit(healthy, engine.encode("a"))


def test_a_large_batch_is_filled_on_threads():
    engine = Engine(drafts=0)
    requests = {str(index): engine.request(regex=str(index % 10)) for index in range(150)}
    rows = engine.manager.grammar_bitmask(requests, list(requests), {})
    assert [allowed(row) for row in rows] == [set(engine.encode(key[-1])) for key in requests]


def test_every_backend_name_leads_to_maskwright(engine):
    for name in ("auto", "xgrammar", "guidance", "outlines"):
        assert isinstance(engine.manager._get_backend(name), MaskwrightBackend)


def test_the_server_wide_options(engine, monkeypatch):
    schema = {"properties": {"a": {}}}
    assert not engine.commit(engine.request(json=schema), engine.encode('{"b":1}'))

    monkeypatch.setenv("MASKWRIGHT_OPEN_OBJECTS", "1")
    engine = Engine()
    strict = Engine(
        backend="guidance", disable_any_whitespace=True, disable_additional_properties=True
    )
    for text, fits_strict in [('{"a":1}', True), ('{"a": 1}', False), ('{"b":1}', False)]:
        assert engine.commit(engine.request(json=schema), engine.encode(text))
        assert strict.commit(strict.request(json=schema), strict.encode(text)) == fits_strict


@pytest.fixture(scope="module")
def reasoner(tmp_path_factory):
    return Engine(support.model_with_markers(tmp_path_factory.mktemp("model")), reasoning="qwen3")


def test_reasoning_may_end_among_the_drafts(reasoner):
    request = reasoner.request(regex="[0-9]")
    digits = set(reasoner.encode("0123456789"))
    assert reasoner.commit(request, reasoner.encode("<think>Let me see"))
    free, _, first, last = reasoner.masks(request, reasoner.encode(".</think>7"))
    assert len(free) > 40_000
    assert (first, last) == (digits, {STOP})
    assert reasoner.commit(request, reasoner.encode(".</think>"))
    assert reasoner.masks(request) == [digits]


def test_a_tool_call_may_end_reasoning_only_if_the_grammar_begins_with_it(reasoner):
    [opener] = reasoner.encode("<tool_call>")
    assert opener not in reasoner.masks(reasoner.request(json=SCHEMA))[0]
    request = reasoner.request(structural_tag=tool_tag("hermes", "required", strict=True))
    assert opener in reasoner.masks(request)[0]
    assert reasoner.commit(request, reasoner.encode('Hm<tool_call>\n{"name": "census"'))
    assert not reasoner.commit(request, reasoner.encode("oops"))


def tool_tag(family, choice, *, strict):
    request = ChatCompletionRequest(messages=[], tools=support.tools(strict), tool_choice=choice)
    tag = structural_tag_registry.get_model_structural_tag(
        family,
        request.tools,
        request.tool_choice,
        reasoning=False,
        strict_level=structural_tag_registry.ToolStrictLevel.FUNCTION,
    )
    return json.dumps(tag.model_dump())


# Ergo's tags name tokens of its own.
@pytest.mark.parametrize(
    "family", sorted(structural_tag_registry.SUPPORTED_STRUCTURAL_TAG_MODELS - {"ergo"})
)
def test_the_tags_that_vllm_builds_for_tools_compile(engine, family):
    for choice in support.TOOL_CHOICES:
        for strict in (False, True):
            request = engine.request(structural_tag=tool_tag(family, choice, strict=strict))
            assert engine.masks(request)[0]


def test_mistral_s_tokenizer_and_its_grammar_for_tools(engine, tmp_path):
    tokenizer = get_tokenizer(support.tekken_model(tmp_path), tokenizer_mode="mistral")
    backend = MaskwrightBackend(engine.config, tokenizer, len(tokenizer))
    think, end_think, calls, arguments = tokenizer.convert_tokens_to_ids(support.TEKKEN_MARKERS)
    encode = partial(tokenizer.encode, add_special_tokens=False)
    factory = tokenizer.grammar_factory
    for choice in support.TOOL_CHOICES:
        request = MistralRequest.from_openai(
            [{"role": "user", "content": "Hello"}], tools=support.tools(True), tool_choice=choice
        )
        lark = factory.get_grammar_for_chat_request(request, factory.select_jinja_template())
        grammar = backend.compile_grammar(StructuredOutputOptions.GRAMMAR, lark)
        assert grammar.accept_tokens("", [think, *encode("Grüße, 世界"), end_think])
        assert grammar.accept_tokens("", [calls, *encode("census"), arguments])
        assert not grammar.accept_tokens("", encode('{"town"'))
        assert grammar.accept_tokens("", [*encode(support.VALUE), tokenizer.eos_token_id])


class TestOffline:
    @pytest.fixture(scope="class")
    @staticmethod
    def llm():
        return LLM(support.MODEL, enforce_eager=True, max_num_seqs=16, **SMALL)

    def test_a_bad_schema_spoils_only_its_own_output(self, llm):
        params = [
            SamplingParams(structured_outputs=StructuredOutputsParams(json=schema), max_tokens=200)
            for schema in (support.UNSATISFIABLE, SCHEMA)
        ]
        bad, good = (output.outputs[0] for output in llm.generate(["Paris:"] * 2, params))
        assert (bad.finish_reason, bad.text) == ("error", "")
        support.assert_fits_schema(good.text)

    def test_beam_search(self, llm):
        constraint = StructuredOutputsParams(grammar=support.LARK)
        params = BeamSearchParams(beam_width=2, max_tokens=16, structured_outputs=constraint)
        [output] = llm.beam_search([{"prompt": "City:"}], params)
        assert len(output.sequences) == 2
        for beam in output.sequences:
            support.matches(rf"(City:)?{support.LARK_TEXT}(<\|im_end\|>)?")(beam.text)


LOAD = "from vllm.plugins import load_general_plugins; load_general_plugins()"


def test_nothing_changes_until_maskwright_is_selected():
    code = f"""
import sys
{LOAD}
assert "maskwright.hosts.vllm" in sys.modules
assert not {{"maskwright.hosts.vllm.hook", "vllm.v1.structured_output"}} & set(sys.modules)
"""
    result = support.run_python(code, MASKWRIGHT_VLLM="")
    assert result.returncode == 0, result.stderr


def test_another_version_of_vllm_is_refused(monkeypatch):
    monkeypatch.setattr("vllm.__version__", "0.37.0")
    with pytest.raises(RuntimeError, match=r"hooks into vLLM 0\.36, but vLLM 0\.37\.0"):
        register()


def test_a_build_whose_internals_differ_is_refused():
    result = support.run_python(
        f"import vllm; del vllm.SamplingParams._validate_structured_outputs; {LOAD}"
    )
    assert result.returncode != 0
    assert "does not fit this build of vLLM" in result.stderr


def test_a_setting_that_is_neither_on_nor_off_is_refused(monkeypatch):
    monkeypatch.setenv("MASKWRIGHT_VLLM", "true")
    with pytest.raises(ValueError, match="must be 1 or 0"):
        register()
