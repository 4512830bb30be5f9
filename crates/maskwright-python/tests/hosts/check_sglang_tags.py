"""Every tool tag that SGLang builds, against chat templates and SGLang's own parsers."""

import json
import re
from functools import cache
from itertools import product
from types import SimpleNamespace
from typing import Any

import pytest
from sglang.srt.entrypoints.openai.protocol import Tool, ToolChoice
from sglang.srt.entrypoints.openai.serving_ergo import ErgoOutputParser
from sglang.srt.environ import ToolStrictLevel
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.tokenizer.ergo_tokenizer import ErgoControlProtocol
from tool_tags import (
    CHOICES,
    FORMATS,
    SETTINGS,
    Call,
    Excuse,
    Json,
    Model,
    Parse,
    check_faults,
    is_valid,
    misread_family_walks,
    misread_tag_walks,
    refused_renderings,
    tools,
)

PARSERS = sorted(FunctionCallParser.ToolCallParserEnum)

# By SGLang's parser, the format that it reads.
NAMES = {
    "cohere_command4": "cohere_command4",
    "deepseekv3": "deepseek_r1",
    "deepseekv31": "deepseek_v3_1",
    "deepseekv32": "deepseek_v3_2",
    "deepseekv4": "deepseek_v4",
    "deepseekv41": "deepseek_v4_1",
    "gemma4": "gemma_4",
    "glm": "glm_4_5",
    "glm47": "glm_4_7",
    "gpt-oss": "harmony",
    "hermes": "hermes",
    "kimi_k2": "kimi",
    "kimi_k3": "kimi_k3",
    "llama3": "llama",
    "mimo": "mimo",
    "minimax-m2": "minimax",
    "minimax-m3": "minimax_m3",
    "pythonic": "pythonic",
    "qwen": "qwen_3",
    "qwen3_coder": "qwen_3_coder",
}


ERGO_CONTROLS = {
    "open_id": "<ctrl0>",
    "reasoning_open_id": "<ctrl1>",
    "reasoning_close_id": "<ctrl2>",
    "function_open_id": "<ctrl3>",
    "function_close_id": "<ctrl4>",
    "close_id": "<ctrl100>",
}


@cache
def tokenizer(name: str) -> Any:
    """Stands in for the model's own, for the parsers that ask for one."""
    plain = Model()
    if name == "beam":
        return None  # SGLang has its own copy of this model's template.
    if name != "ergo":
        return plain.tokenizer
    ids = {field: plain.encode(piece)[0] for field, piece in ERGO_CONTROLS.items()}
    return SimpleNamespace(
        control_protocol=ErgoControlProtocol(**ids),
        eos_token_id=256,
        all_special_ids=list(range(256, len(plain.tokenizer))),
        decode=lambda tokens: model().decode(tokens),
    )


def host_parser(name: str, strict: bool) -> FunctionCallParser:
    parser = FunctionCallParser([Tool(**tool) for tool in tools(strict)], name, tokenizer(name))
    parser.tool_strict_level = ToolStrictLevel.FUNCTION
    return parser


def constraint(name: str, strict: bool, choice: str, thinking: bool = False) -> tuple[str, str]:
    """The kind of constraint that SGLang builds, and its text. Both are empty if it builds none."""
    if (name, choice) == ("response_template", "auto"):
        return "", ""  # SGLang refuses to constrain this request.
    chosen = ToolChoice(**CHOICES[choice]) if choice == "named" else choice
    built = host_parser(name, strict).get_structure_constraint(chosen, thinking_mode=thinking)
    kind, source = built or ("", "")
    if hasattr(source, "model_dump"):
        source = source.model_dump(by_alias=True)
    return kind, source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)


@cache
def constraints(name: str) -> list[tuple[str, str]]:
    settings = product([True, False], CHOICES, [False, True])
    return [constraint(name, *setting) for setting in settings]


@cache
def model() -> Model:
    return Model([source for name in PARSERS for _, source in constraints(name)])


def parser(name: str) -> Parse:
    def parse(text: str, tokens: list[int]) -> list[Call]:
        if name == "ergo":
            reader = ErgoOutputParser(
                tokenizer(name), starts_in_reasoning=False, parse_tool_calls=True
            )
            return [(it.name, json.loads(it.arguments)) for it in reader.finish(tokens).tool_calls]
        # Beam's tag leaves the end of the last call to the stop token, which SGLang keeps.
        text += "<|call|>" if name == "beam" else ""
        # The prompt ends with the start of a Harmony message.
        text = ("<|start|>assistant" if name == "gpt-oss" else "") + text
        _, calls = host_parser(name, True).parse_non_stream(text)
        return [(call.name, json.loads(call.parameters)) for call in calls]

    return parse


def stripped(value: Json) -> Json:
    match value:
        case str():
            return value.strip()
        case dict():
            return {key: stripped(item) for key, item in value.items()}
        case list() | tuple():
            return [stripped(item) for item in value]
    return value


def defects(name: str) -> Excuse:
    """The known defects of SGLang's parser, each with a test that it is the cause."""

    def excuse(text: str, theirs: list[Call], ours: list[Call]) -> str | None:
        if name.startswith("minimax") and ours and stripped(theirs) == stripped(ours):
            return "its parser strips whitespace from the ends of a string"
        known_spelling = r"<\|channel\|>commentary to=functions\.\w+ ?<\|constrain\|>json<"
        if name == "gpt-oss" and not theirs and not re.match(known_spelling, text):
            return "its parser knows only one of Harmony's spellings of a call"
        in_section = f"<｜tool▁calls▁begin｜>{text}<｜tool▁calls▁end｜>"
        if name == "deepseekv31" and not ours and is_valid(parser(name)(in_section, [])):
            return "its tag leaves out the section that its parser looks for"
        return None

    return excuse


def forced_tag(name: str) -> str:
    kind, source = constraint(name, True, "required")
    if kind != "structural_tag":
        pytest.skip("SGLang builds no tag for this parser")
    return source


@pytest.mark.parametrize("name", PARSERS)
def test_every_constraint_compiles(name: str) -> None:
    compiler = model().compiler
    kinds = {
        "structural_tag": compiler.structural_tag,
        "json_schema": compiler.json_schema,
        "full_assistant_ebnf": compiler.gbnf,
    }
    for kind, source in constraints(name):
        assert not kind or kinds[kind](source).matcher().ending() is not None


@pytest.mark.parametrize("name", [name for name in NAMES if FORMATS[NAMES[name]].template])
def test_a_rendered_call_is_accepted(name: str) -> None:
    forced_tag(name)
    built = {label: constraint(name, *setting) for label, setting in SETTINGS.items()}
    tags = {label: source for label, (kind, source) in built.items() if kind == "structural_tag"}
    check = f"sglang template {name}"
    check_faults(refused_renderings(model(), check, FORMATS[NAMES[name]], tags))


@pytest.mark.parametrize("name", PARSERS)
def test_walks_on_a_tag_are_valid_calls_to_the_host(name: str) -> None:
    check_faults(misread_tag_walks(model(), forced_tag(name), parser(name), defects(name)))


@pytest.mark.parametrize("name", NAMES)
def test_the_host_reads_a_family_as_we_do(name: str) -> None:
    check, family = f"sglang family {name}", FORMATS[NAMES[name]].family
    check_faults(misread_family_walks(model(), check, family, parser(name), defects(name)))
