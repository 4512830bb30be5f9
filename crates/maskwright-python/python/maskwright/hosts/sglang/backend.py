"""Compiles the constraints of SGLang's requests."""

import json
from collections.abc import Callable
from typing import Any

from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_serving

from maskwright import CompileError, Compiler, Constraint, SchemaOptions
from maskwright.hosts._settings import closes_objects
from maskwright.hosts._vocabulary import served_vocabulary
from maskwright.hosts.sglang.grammar import HostMasks, MaskwrightGrammar

_ANY_JSON = "$$ANY$$"


def create_backend(tokenizer: Any, vocab_size: int, eos_token_ids: set[int]) -> BaseGrammarBackend:
    settings = get_serving()
    stop_tokens = {*eos_token_ids, *(getattr(tokenizer, "additional_stop_token_ids", None) or ())}
    compiler = Compiler(served_vocabulary(tokenizer, stop_tokens, vocab_size))
    backend = MaskwrightBackend(compiler, _schema_options(settings))

    # SGLang holds the grammar back during reasoning only for its built-in backends.
    if settings.reasoning_parser:
        parser = ReasoningParser(
            model_type=settings.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer
        )
        if parser.detector.get_think_end_token_ids(tokenizer):
            return ReasonerGrammarBackend(
                backend, parser, tokenizer, enable_strict_thinking=settings.enable_strict_thinking
            )
    return backend


def _schema_options(settings: Any) -> SchemaOptions:
    if settings.constrained_json_whitespace_pattern is not None:
        raise ValueError(
            "Maskwright cannot follow --constrained-json-whitespace-pattern. Use "
            "--constrained-json-max-whitespace-cnt or --constrained-json-disable-any-whitespace."
        )
    if settings.constrained_json_disable_any_whitespace:
        return SchemaOptions(whitespace="compact", close_objects=closes_objects())
    longest_run = settings.constrained_json_max_whitespace_cnt
    if longest_run is not None and longest_run < 0:
        raise ValueError("--constrained-json-max-whitespace-cnt must not be negative")
    return SchemaOptions(
        whitespace="auto" if longest_run is None else longest_run,
        close_objects=closes_objects(),
    )


class MaskwrightBackend(HostMasks, BaseGrammarBackend):
    is_support_token_filter = True

    def __init__(self, compiler: Compiler, options: SchemaOptions) -> None:
        super().__init__()
        self._compiler = compiler
        self._options = options

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        return self._start(
            Constraint.json_schema, "true" if key_string == _ANY_JSON else key_string
        )

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._start(Constraint.regex, key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._start(Constraint.grammar, key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        return self._start(Constraint.structural_tag, _with_every_schema(key_string))

    def compile_framed_grammar(
        self, grammar: MaskwrightGrammar, frame: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> BaseGrammarObject:
        """Puts a constraint inside the messages that some models wrap their answers in."""
        return self._start(Constraint.structural_tag, json.dumps(frame(_as_format(grammar))))

    def _start(self, make: Callable[[str], Constraint], source: str) -> BaseGrammarObject:
        try:
            constraint = make(source)
            grammar = self._compiler.compile(constraint, **self._options)
        except CompileError as error:
            return InvalidGrammarObject(str(error))
        return MaskwrightGrammar(grammar, constraint.kind, source)


def _as_format(grammar: MaskwrightGrammar) -> dict[str, Any]:
    """The same constraint as a node of a structural tag."""
    match grammar.kind:
        case "json_schema":
            return {"type": "json_schema", "json_schema": json.loads(grammar.source)}
        case "regex":
            # A tag's classes are XGrammar's. These flags give back the ones of a plain regex.
            return {"type": "regex", "pattern": "(?u-s)" + grammar.source}
        case kind:
            syntax = "ebnf" if kind == "gbnf" else kind
            return {"type": "grammar", "grammar": grammar.source, "syntax": syntax}


def _with_every_schema(tag: str) -> str:
    """In SGLang's API, a legacy tag's structure that has no schema takes any JSON."""
    try:
        envelope = json.loads(tag)
        open_ended = [item for item in envelope["structures"] if item.get("schema") is None]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return tag  # The compiler will say what is wrong with it, if anything.
    for structure in open_ended:
        structure["schema"] = True
    return json.dumps(envelope) if open_ended else tag
