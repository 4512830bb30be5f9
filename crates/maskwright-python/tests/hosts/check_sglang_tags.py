"""Every tool tag that SGLang builds, against chat templates and SGLang's own parsers."""

import json
from functools import cache
from itertools import product
from types import SimpleNamespace
from typing import Any

import pytest
from sglang.srt.entrypoints.openai.protocol import Tool, ToolChoice
from sglang.srt.environ import ToolStrictLevel
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from tool_tags import (
    CHOICES,
    FORMATS,
    SETTINGS,
    Call,
    Model,
    Parse,
    check_known,
    misread_family_walks,
    misread_tag_walks,
    refused_renderings,
    tools,
)

# `response_template` takes its format from a model's tokenizer. `beam` is one such format.
PARSERS = sorted(set(FunctionCallParser.ToolCallParserEnum) - {"response_template"})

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


@cache
def tokenizer(name: str) -> Any:
    """Stands in for the model's own, for the parsers that ask for one."""
    plain = Model()
    if name not in ("ergo", "flint"):
        return plain.tokenizer
    ids = plain.encode("<think><tool_call></tool_call>")
    protocol = SimpleNamespace(
        reasoning_open_id=ids[0], function_open_id=ids[1], close_id=ids[2], function_close_id=ids[2]
    )
    return SimpleNamespace(control_protocol=protocol, eos_token_id=256, all_special_ids=[256, *ids])


def host_parser(name: str, strict: bool) -> FunctionCallParser:
    parser = FunctionCallParser([Tool(**tool) for tool in tools(strict)], name, tokenizer(name))
    parser.tool_strict_level = ToolStrictLevel.FUNCTION
    return parser


def constraint(name: str, strict: bool, choice: str, thinking: bool = False) -> tuple[str, str]:
    """The kind of constraint that SGLang builds, and its text. Both are empty if it builds none."""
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
    def parse(text: str, _tokens: list[int]) -> list[Call]:
        _, calls = host_parser(name, True).parse_non_stream(text)
        return [(call.name, json.loads(call.parameters)) for call in calls]

    return parse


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
    check_known(check, refused_renderings(model(), check, FORMATS[NAMES[name]], tags))


# Ergo's parser reads no text.
@pytest.mark.parametrize("name", [name for name in PARSERS if name not in ("ergo", "flint")])
def test_walks_on_a_tag_are_valid_calls_to_the_host(name: str) -> None:
    check_known(f"sglang tag {name}", misread_tag_walks(model(), forced_tag(name), parser(name)))


@pytest.mark.parametrize("name", NAMES)
def test_the_host_reads_a_family_as_we_do(name: str) -> None:
    check, family = f"sglang family {name}", FORMATS[NAMES[name]].family
    check_known(check, misread_family_walks(model(), check, family, parser(name)))
