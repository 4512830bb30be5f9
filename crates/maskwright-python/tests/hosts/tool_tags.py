"""What the checks of the hosts' tool tags share: tools, a tokenizer, chat templates and walks."""

import json
import os
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import xgrammar
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast
from transformers.utils.chat_template_utils import render_jinja_template

from maskwright import Compiler, Grammar, ToolRequest, Vocabulary

Json = Any
Call = tuple[str, Json]
WALKS = int(os.environ.get("MASKWRIGHT_WALKS", "20"))
STOPS = ["<|stop|>", "<|call|>", "<|return|>"]

SCHEMAS: dict[str, Json] = {
    "write": {
        "type": "object",
        "properties": {
            "content": {"type": "string"},
            "lines": {"type": "array", "items": {"type": "integer"}, "maxItems": 3},
            "mode": {"type": "string", "enum": ["append", "replace"]},
            "options": {
                "type": "object",
                "properties": {
                    "force": {"type": "boolean"},
                    "owner": {"type": "string", "maxLength": 9},
                },
                "required": ["force"],
                "additionalProperties": False,
            },
            "ratio": {"type": "number", "minimum": 0, "maximum": 100},
            "sync": {"type": "boolean"},
        },
        "required": ["content"],
        "additionalProperties": False,
    },
    "ping": {"type": "object", "properties": {}, "additionalProperties": False},
}
CALL: Call = (
    "write",
    {
        "content": '[package]\nname = "é" <b>',
        "lines": [1, 2],
        "mode": "append",
        "options": {"force": True, "owner": "me"},
        "ratio": 0.5,
        "sync": False,
    },
)
CHOICES: dict[str, Json] = {
    "auto": "auto",
    "required": "required",
    "named": {"type": "function", "function": {"name": "write"}},
}


SETTINGS = {
    f"{choice}, {'strict' if strict else 'loose'}": (strict, choice)
    for choice in CHOICES
    for strict in (True, False)
}


def tools(strict: bool) -> list[Json]:
    functions = [
        {"name": name, "description": name, "parameters": schema, "strict": strict}
        for name, schema in SCHEMAS.items()
    ]
    return [{"type": "function", "function": function} for function in functions]


@dataclass(frozen=True)
class Format:
    """How one family of models writes a call."""

    family: str
    """Maskwright's name for it."""
    template: str | None = None
    """Its chat template, as llama.cpp ships it."""
    call: str = ""
    """A regex for the part of the rendered reply that a tag without reasoning covers."""
    leads: tuple[str, ...] = ("",)
    """What a tag may expect before that part."""

    def render(self) -> str:
        name, arguments = CALL
        function = {"name": name, "arguments": arguments}
        call = {"id": f"functions.{name}:0", "type": "function", "function": function}
        messages = [
            {"role": "user", "content": "USER"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
        ]
        path = Path(os.environ["MASKWRIGHT_TEMPLATES"], f"{self.template}.jinja")
        rendered, _ = render_jinja_template(
            [messages], tools(True), chat_template=path.read_text(), bos_token="", eos_token=""
        )
        found = re.search(self.call, rendered[0].rpartition("USER")[2], re.DOTALL)
        assert found, rendered[0]
        return found[0]


_TOOL_CALL = "<tool_call>.*</tool_call>"
_DEEPSEEK = "<｜tool▁calls▁begin｜>.*<｜tool▁calls▁end｜>"
_DSML = "\n\n<｜DSML｜.*_calls>"

# By XGrammar's name for the format.
FORMATS = {
    "cohere": Format("cohere-xml"),
    "cohere_command3": Format(
        "cohere-command3",
        "CohereForAI-c4ai-command-r7b-12-2024-tool_use",
        r"<\|START_ACTION.*END_ACTION\|>",
    ),
    "cohere_command4": Format("cohere-command4", "Cohere2MoE", r"<\|START_ACTION.*END_ACTION\|>"),
    "deepseek_r1": Format("deepseek-v3", "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", _DEEPSEEK),
    "deepseek_v3_1": Format("deepseek-v3.1", "deepseek-ai-DeepSeek-V3.1", _DEEPSEEK),
    "deepseek_v3_2": Format("deepseek-v3.2", "deepseek-ai-DeepSeek-V3.2", _DSML),
    "deepseek_v4": Format("deepseek-v4", "deepseek-ai-DeepSeek-V4", _DSML),
    "deepseek_v4_1": Format("deepseek-v4.1"),
    "exaone": Format("exaone"),
    "gemma_4": Format("gemma-4", "google-gemma-4-31B-it", r"<\|tool_call>.*<tool_call\|>"),
    "glm_4_5": Format("glm-4.5", "GLM-4.6", _TOOL_CALL),
    "glm_4_7": Format("glm-4.7", "GLM-4.7-Flash", _TOOL_CALL),
    "harmony": Format("harmony", "openai-gpt-oss-120b", r" to=functions.*<\|call\|>"),
    "hermes": Format("hermes", "NousResearch-Hermes-3-Llama-3.1-8B-tool_use", _TOOL_CALL),
    "kimi": Format("kimi-k2", "moonshotai-Kimi-K2", r"<\|tool_calls_section_begin.*section_end\|>"),
    "kimi_k3": Format("kimi-k3", "Kimi-K3", r"<\|close\|>response.*<\|close\|>message<\|sep\|>"),
    "llama": Format("llama-3", "meta-llama-Llama-3.1-8B-Instruct", r"\{.*\}"),
    "mimo": Format("mimo"),
    "minimax": Format(
        "minimax-m2",
        "MiniMax-M2",
        "<minimax:tool_call>.*</minimax:tool_call>",
        ("", "\n", "\n</think>\n\n\n", "\n</think>\n\n\n\n\n"),
    ),
    "minimax_m3": Format("minimax-m3", "MiniMax-M3", r"\]<\]minimax.*</tool_call>"),
    "pythonic": Format("llama-pythonic"),
    "qwen_3": Format("hermes", "Qwen-Qwen3-0.6B", _TOOL_CALL),
    "qwen_3_5": Format("qwen3-coder", "Qwen3.5-4B", _TOOL_CALL),
    "qwen_3_coder": Format("qwen3-coder", "Qwen3-Coder", _TOOL_CALL),
}

# Beam's format, which the hosts' response-template parsers read from the model's tokenizer.
_NEXT_MESSAGE = "<|end|><|start|>assistant"
RESPONSE_TEMPLATE: Json = {
    "defaults": {"role": "assistant"},
    "start_anchor_pattern": re.escape("<|start|>assistant"),
    "fields": {
        "thinking": {"open": "<|channel|>analysis<|message|>", "close": _NEXT_MESSAGE},
        "content": {"open": "<|channel|>final<|message|>", "close": ["<|return|>", "<|end|>"]},
        "tool_calls": {
            "open_pattern": r" to=(?P<name>[^\s<]+)<\|channel\|>analysis <\|constrain\|>xml<\|message\|>",
            "close": [_NEXT_MESSAGE, "<|call|>"],
            "repeats": True,
            "content": "xml-inline",
            "content_args": {
                "tag_pattern": r'<rfl:parameter name="(?P<key>[^"]+)">\n(?P<value>.*?)\n</rfl:parameter>',
                "value_parser": {"name": "text", "args": {"strip": False}},
            },
            "transform": {
                "type": "function",
                "function": {"name": "{name}", "arguments": "{content}"},
            },
        },
    },
}

_MARKER = re.compile(r"<\|[^\s<>|\\]+\|>|<｜[^\s<>｜]+｜>")
_TOKEN_NODE = re.compile(r'"token": "([^"]+)"')
MARKERS = [
    *["<think>", "</think>", "<tool_call>", "</tool_call>", "<mm:think>", "</mm:think>"],
    *["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", "｜DSML｜", "]<]minimax[>["],
    *["<minimax:tool_call>", "</minimax:tool_call>", "[TOOL_CALLS]", "[ARGS]", "<|python_tag|>"],
    *["<|tool_call>", "<tool_call|>", '<|"|>', "<|channel>", "<channel|>", "<|constrain|>"],
    *["<|START_THINKING|>", "<|END_THINKING|>", "<|START_ACTION|>", "<|END_ACTION|>"],
    *["<ctrl0>", "<ctrl1>", "<ctrl2>", "<ctrl3>", "<ctrl4>", "<ctrl100>"],
    *["<tool_calls>", "</tool_calls>", "<|START_RESPONSE|>", "<|END_RESPONSE|>"],
]


class Model:
    """A tokenizer of bytes and markers. Each marker is a special token, which has no text."""

    def __init__(self, tags: Sequence[str] = ()) -> None:
        found = {name for tag in tags for name in _MARKER.findall(tag)}
        found |= {name for tag in tags for name in _TOKEN_NODE.findall(tag)}
        alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
        self._backend = Tokenizer(models.BPE({c: i for i, c in enumerate(alphabet)}, []))
        self._backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        self._backend.decoder = decoders.ByteLevel()
        self._backend.add_special_tokens([*STOPS, *MARKERS, *sorted(found)])
        self.compiler = Compiler(Vocabulary.from_tokenizers(self._backend, stop_tokens=STOPS))
        self._words = set(self.encode("ab Z09.-_\n\"'\\/<>[]{}(),:=&é"))

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=self._backend, eos_token=STOPS[0])
        tokenizer.response_template = RESPONSE_TEMPLATE
        return tokenizer

    @cached_property
    def _peer(self) -> Any:
        info = xgrammar.TokenizerInfo.from_huggingface(self.tokenizer)
        return xgrammar.GrammarCompiler(info, max_threads=1)

    def peer_accepts(self, tag: str, tokens: list[int]) -> bool:
        """Whether XGrammar takes the tokens under the tag."""
        source = json.loads(tag)
        if "structures" in source:
            items = [xgrammar.StructuralTagItem(**item) for item in source["structures"]]
            built = xgrammar.StructuralTag.from_legacy_structural_tag(items, source["triggers"])
            built.format.at_least_one = source.get("at_least_one", False)
            tag = built.model_dump_json()
        matcher = xgrammar.GrammarMatcher(self._peer.compile_structural_tag(tag))
        return all(map(matcher.accept_token, tokens)) and matcher.is_completed()

    def encode(self, text: str) -> list[int]:
        return list(self._backend.encode(text).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._backend.decode(tokens, skip_special_tokens=False))

    def refusal(self, grammar: Grammar, text: str) -> str | None:
        """The text as far as the token that is refused, or `None` if all of it is accepted."""
        matcher, tokens = grammar.matcher(), self.encode(text)
        for count, token in enumerate(tokens):
            if token not in matcher.mask() or not matcher.accept(token):
                return self.decode(tokens[: count + 1])
        return None if matcher.can_stop() or matcher.is_stopped() else text

    def check_read_back(self, form: Format) -> None:
        """Our own family takes the template's call, and reads the same arguments from it."""
        request, text = ToolRequest(form.family, tools(True), choice="required"), form.render()
        assert self.refusal(self.compiler.tools(request), text) is None
        reply = self.compiler.reply_parser(request).parse(self.encode(text))
        assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [CALL]

    def walk(self, grammar: Grammar, rng: random.Random) -> list[int]:
        """Picks tokens at random. Where nearly all are allowed, it favours awkward characters."""
        matcher, tokens = grammar.matcher(), []
        for _ in range(rng.randrange(20, 400)):
            if matcher.can_stop() and tokens:
                break
            allowed = list(matcher.mask())
            assert allowed, f"a dead end after {self.decode(tokens)!r}"
            if matcher.can_stop():
                allowed = [it for it in allowed if it not in self.compiler.vocabulary.stop_tokens]
            if len(allowed) < 100 or rng.random() < 0.2:
                picked = [rng.choice(allowed)]
            elif rng.random() < 0.2:
                picked = matcher.ending()[:14]
            else:
                picked = [rng.choice(sorted(self._words.intersection(allowed)))]
            assert matcher.accept_all(picked)
            tokens += picked
        return tokens + matcher.ending()


Parse = Callable[[str, list[int]], list[Call]]


@dataclass(frozen=True)
class Fault:
    """A text on which Maskwright and a host disagree."""

    what: str
    excuse: str | None = None
    """Why the host is the one at fault, if that has been shown for this very text."""


SHARED = "XGrammar does the same under the host's tag"

Excuse = Callable[[str, list[Call], list[Call]], str | None]
"""Given a text, the host's reading and ours (empty for a tag), names a defect that explains it."""


def no_excuse(_text: str, _theirs: list[Call], _ours: list[Call]) -> None:
    return None


def check_faults(faults: list[Fault]) -> None:
    """Fails on any fault without an excuse. If all have one, the test is an expected failure."""
    own = [fault.what for fault in faults if fault.excuse is None]
    assert not own, f"{len(own)} faults, such as {min(own, key=len)}"
    if faults:
        shortest = min(faults, key=lambda fault: len(fault.what))
        pytest.xfail(f"{shortest.excuse}: {shortest.what}")


def record(**case: Json) -> None:
    """Appends a case to the slice that `tests/tools/recorded.rs` replays in CI."""
    if path := os.environ.get("MASKWRIGHT_RECORD"):
        text = json.dumps(case, ensure_ascii=False)
        found = {
            *_MARKER.findall(text),
            *(it for it in MARKERS if json.dumps(it, ensure_ascii=False)[1:-1] in text),
        }
        with Path(path).open("a") as file:
            line = json.dumps(
                case | {"markers": sorted(found)}, ensure_ascii=False, separators=(",", ":")
            )
            print(line, file=file)


def refused_renderings(model: Model, name: str, form: Format, tags: dict[str, str]) -> list[Fault]:
    """Where a host's tags, by their settings, refuse the call that the chat template renders."""
    texts, faults = [lead + form.render() for lead in form.leads], []
    for setting, tag in tags.items():
        grammar = model.compiler.structural_tag(tag)
        text = next((text for text in texts if model.refusal(grammar, text) is None), None)
        if text is None:
            is_shared = not any(model.peer_accepts(tag, model.encode(text)) for text in texts)
            what = f"{setting}: {model.refusal(grammar, texts[0])!r}"
            faults.append(Fault(what, SHARED if is_shared else None))
        elif setting == "required, strict":
            record(name=name, tag=json.loads(tag), text=text)
    return faults


def is_valid(calls: list[Call]) -> bool:
    validators = {name: jsonschema.Draft202012Validator(it) for name, it in SCHEMAS.items()}
    return bool(calls) and all(
        name in validators and validators[name].is_valid(arguments) for name, arguments in calls
    )


def misread_tag_walks(
    model: Model, tag: str, parse: Parse, excuse: Excuse = no_excuse
) -> list[Fault]:
    """The walks on a host's tag that its parser does not read as valid calls."""
    grammar, rng, faults = model.compiler.structural_tag(tag), random.Random(0), []
    for _ in range(WALKS):
        tokens = model.walk(grammar, rng)
        text = model.decode(tokens)
        if not is_valid(calls := parse(text, tokens)):
            reason = excuse(text, calls, []) or (
                SHARED if model.peer_accepts(tag, tokens) else None
            )
            faults.append(Fault(f"{text!r} is read as {calls}", reason))
    return faults


def misread_family_walks(
    model: Model, name: str, family: str, parse: Parse, excuse: Excuse = no_excuse
) -> list[Fault]:
    """The walks on a family of ours that the host's parser reads otherwise than ours."""
    request = ToolRequest(family, tools(True), choice="required")
    grammar, rng, faults = model.compiler.tools(request), random.Random(0), []
    for walk in range(WALKS):
        tokens = model.walk(grammar, rng)
        reply = model.compiler.reply_parser(request).parse(tokens)
        ours = [(call.name, json.loads(call.arguments)) for call in reply.calls]
        text = model.decode(tokens)
        assert reply.end == "complete" and is_valid(ours), text
        if (theirs := parse(text, tokens)) != ours:
            faults.append(
                Fault(f"{text!r} is read as {theirs}, not {ours}", excuse(text, theirs, ours))
            )
        elif walk == 0:
            record(name=name, family=family, tools=tools(True), text=text, calls=theirs)
    return faults
