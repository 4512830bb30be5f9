"""Every tool tag that vLLM and XGrammar build, against chat templates and vLLM's own parsers."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import pytest
import vllm.parser.harmony  # noqa: F401 - it registers the builder for Harmony.
import xgrammar
from tool_tags import (
    CHOICES,
    FORMATS,
    SCHEMAS,
    SETTINGS,
    Call,
    Model,
    Parse,
    check_faults,
    misread_family_walks,
    misread_tag_walks,
    refused_renderings,
    tools,
)
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.openai.parser.harmony_utils import get_encoding
from vllm.parser import ParserManager, cohere_command
from vllm.tokenizers.ergo import CONTROL_PIECES
from vllm.tool_parsers import ToolParserManager
from vllm.tool_parsers import structural_tag_registry as registry
from vllm.tool_parsers.tool_strict_level import ToolStrictLevel
from xgrammar.builtin_structural_tag import _structural_tag_registry

XGRAMMAR_MODELS = sorted(_structural_tag_registry)
VLLM_MODELS = sorted(
    {*registry.SUPPORTED_STRUCTURAL_TAG_MODELS, *registry._VLLM_STRUCTURAL_TAG_REGISTRY}
)
COHERE_MODELS = sorted(cohere_command.MODEL_TO_TAG_STYLE)

# By format, vLLM's parser for it.
PARSERS = {
    "cohere_command3": "cohere_command3",
    "cohere_command4": "cohere_command4",
    "deepseek_r1": "deepseek_v3",
    "deepseek_v3_1": "deepseek_v31",
    "deepseek_v3_2": "deepseek_v32",
    "deepseek_v4": "deepseek_v4",
    "deepseek_v4_1": "deepseek_v41",
    "exaone": "hermes",
    "gemma_4": "gemma4",
    "glm_4_5": "glm45",
    "glm_4_7": "glm47",
    "harmony": "openai",
    "hermes": "hermes",
    "hy_v4": "hy_v4",
    "kimi": "kimi_k2",
    "kimi_k3": "kimi_k3",
    "llama": "llama3_json",
    "longcat": "longcat",
    "mimo": "mimo",
    "minimax": "minimax_m2",
    "minimax_m3": "minimax_m3",
    "plamo3": "plamo3",
    "pythonic": "pythonic",
    "qwen_3": "hermes",
    "qwen_3_5": "qwen3_coder",
    "qwen_3_coder": "qwen3_coder",
}


def request(strict: bool, choice: str) -> ChatCompletionRequest:
    messages = [{"role": "user", "content": ""}]
    return ChatCompletionRequest(
        model="", messages=messages, tools=tools(strict), tool_choice=CHOICES[choice]
    )


def tag(builder: str, name: str, strict: bool, choice: str, reasoning: bool = False) -> str:
    if builder == "cohere":
        built = cohere_command.convert_schema_to_structural_tags(None, tools(strict), name)
        return str(built)
    if builder == "xgrammar":
        built = xgrammar.get_model_structural_tag(name, tools(strict), CHOICES[choice], reasoning)
    else:
        asked = request(strict, choice)
        built = registry.get_model_structural_tag(
            name, asked.tools, asked.tool_choice, reasoning, strict_level=ToolStrictLevel.FUNCTION
        )
    return json.dumps(built.model_dump(), ensure_ascii=False)


BUILDERS = [
    *product(["xgrammar"], XGRAMMAR_MODELS),
    *product(["vllm"], VLLM_MODELS),
    *product(["cohere"], COHERE_MODELS),
]


def tags(builder: str, name: str) -> Iterator[str]:
    for strict, choice, reasoning in product([True, False], CHOICES, [False, True]):
        yield tag(builder, name, strict, choice, reasoning)


@cache
def model() -> Model:
    built = [tag for builder in BUILDERS for tag in tags(*builder)]
    model = Model([*built, "<|tool_call_start|><|tool_call_end|>"])  # LFM2's parser asks for these.
    # What Ergo's parser expects of its model's tokenizer.
    model.tokenizer.control_ids = {piece: model.encode(piece)[0] for piece in CONTROL_PIECES}
    return model


def served(name: str, asked: ChatCompletionRequest) -> Any:
    """The parser that the server makes for `--tool-call-parser NAME`."""
    whole = ParserManager.get_parser(name, enable_auto_tools=True, is_harmony=name == "openai")
    reader = whole(model().tokenizer, asked.tools)
    # With its reasoning closed, an Ergo reply begins with its calls.
    reader.set_prompt_token_ids(
        model().encode("<ctrl2>" if name == "ergo" else "<|start|>assistant")
    )
    return reader


def served_constraint(name: str, strict: bool, choice: str) -> Any:
    asked = request(strict, choice)
    return served(name, asked).adjust_request(asked).structured_outputs


def served_parser(name: str) -> Parse:
    def parse(text: str, tokens: list[int]) -> list[Call]:
        # The tags leave the end of these formats' last call to the stop token.
        if name in ("beam", "openai"):
            text = text.removesuffix("<|call|>") + "<|call|>"
        if name == "openai":
            tokens = get_encoding().encode(text, allowed_special="all")
        asked = request(True, "required")
        reader = served(name, asked)
        _, _, calls = reader.parse(text, reader.adjust_request(asked), True, tokens)
        return [(call.name, json.loads(call.arguments)) for call in calls or []]

    return parse


def defects(text: str, theirs: list[Call], ours: list[Call]) -> str | None:
    """XGrammar cannot be asked about Kimi K3's tag, whose regexes spell special tokens."""
    is_k3 = "<|open|>call tool=" in text and not ours
    if is_k3 and theirs and all(name in SCHEMAS for name, _ in theirs):
        return "its tag enforces neither the schema's keys nor all of its values"
    return None


def parser(name: str) -> Parse:
    if name == "harmony":
        return served_parser(PARSERS[name])

    def parse(text: str, tokens: list[int]) -> list[Call]:
        asked = request(True, "auto")
        if name.startswith("cohere"):
            whole = ParserManager.get_parser(name, name, enable_auto_tools=True)
            reader = whole(model().tokenizer, asked.tools)
            _, _, found = reader.parse("<|END_THINKING|>" + text, asked, True, tokens)
            return [(call.name, json.loads(call.arguments or "{}")) for call in found or []]
        # vLLM decodes without special tokens for this parser.
        text = text.removeprefix("<|python_tag|>") if name == "pythonic" else text
        reader = ToolParserManager.get_tool_parser(PARSERS[name])(model().tokenizer, asked.tools)
        calls = reader.extract_tool_calls(text, asked).tool_calls
        return [(call.function.name, json.loads(call.function.arguments)) for call in calls]

    return parse


@pytest.mark.parametrize(("builder", "name"), BUILDERS)
def test_every_tag_compiles(builder: str, name: str) -> None:
    for source in tags(builder, name):
        assert model().compiler.structural_tag(source).matcher().ending() is not None


@pytest.mark.parametrize(("builder", "name"), BUILDERS)
def test_a_rendered_call_is_accepted(builder: str, name: str) -> None:
    form = FORMATS.get("cohere_command4" if builder == "cohere" else name)
    if form is None or form.template is None:
        pytest.skip("llama.cpp ships no template for this format")
    built = {label: tag(builder, name, *setting) for label, setting in SETTINGS.items()}
    check = f"{builder} template {name}"
    check_faults(refused_renderings(model(), check, form, built))


@pytest.mark.parametrize(("builder", "name"), [it for it in BUILDERS if it[1] in PARSERS])
def test_walks_on_a_tag_are_valid_calls_to_the_host(builder: str, name: str) -> None:
    source = tag(builder, name, True, "required")
    check_faults(misread_tag_walks(model(), source, parser(name), defects))


@pytest.mark.parametrize("name", sorted(ToolParserManager.list_registered()))
def test_what_the_server_builds_for_a_parser_compiles_and_is_read(name: str) -> None:
    """Some parsers change their builder's tag, and Beam's builds its own."""
    if name == "hf":
        pytest.skip("this parser refuses forced and strict calls, and builds no tag")
    compiler = model().compiler
    for setting in SETTINGS.values():
        built = served_constraint(name, *setting)
        if built and built.structural_tag:
            assert compiler.structural_tag(built.structural_tag).matcher().ending() is not None
        elif built:
            assert compiler.json_schema(built.json).matcher().ending() is not None
    forced = served_constraint(name, True, "required")
    if forced and forced.structural_tag:
        check_faults(
            misread_tag_walks(model(), forced.structural_tag, served_parser(name), defects)
        )


@pytest.mark.parametrize("name", [name for name in PARSERS if name in FORMATS])
def test_the_host_reads_a_family_as_we_do(name: str) -> None:
    check = f"vllm family {name}"
    check_faults(misread_family_walks(model(), check, FORMATS[name].family, parser(name)))


@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].template])
def test_a_family_reads_its_template_back(name: str) -> None:
    model().check_read_back(FORMATS[name])


def test_harmony_writes_its_markers_beside_a_built_in_tool() -> None:
    built = registry._VLLM_STRUCTURAL_TAG_REGISTRY["harmony"]([], [object()], "required", False, "")
    grammar = model().compiler.structural_tag(built.model_dump_json())
    call = "<|channel|>analysis to=python <|constrain|>code<|message|>print(1)"
    assert model().refusal(grammar, call) is None


def test_llama_may_write_its_python_tag_before_a_call() -> None:
    grammar = model().compiler.structural_tag(tag("vllm", "llama", True, "auto"))
    assert model().refusal(grammar, "<|python_tag|>" + FORMATS["llama"].render()) is None
