"""vLLM's two structured-output interfaces."""

import json
from typing import Any

from vllm.v1.structured_output.backend_types import (
    StructuredOutputBackend,
    StructuredOutputGrammar,
    StructuredOutputOptions,
)

from maskwright import Compiler, Constraint, SchemaOptions
from maskwright.hosts._sequence import ServedSequence
from maskwright.hosts._settings import closes_objects
from maskwright.hosts._vocabulary import served_vocabulary


class MaskwrightGrammar(ServedSequence, StructuredOutputGrammar):
    fill_bitmask = ServedSequence.fill_row
    validate_tokens = ServedSequence.acceptable_prefix

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        if self.accept_all(tokens):
            return True
        # Under `ignore_eos`, free text follows the stop token, perhaps in the same step.
        prefix = self.acceptable_prefix(tokens)
        if self.accept_all(prefix) and not self.is_terminated():
            self.rollback(len(prefix))
        return self.is_terminated()

    def reset(self) -> None:
        self.matcher.reset()
        self.failure = None


class MaskwrightBackend(StructuredOutputBackend):
    def __init__(self, vllm_config: Any, tokenizer: Any, vocab_size: int) -> None:
        super().__init__(vllm_config, tokenizer, vocab_size)
        stop_tokens = _model_stop_tokens(vllm_config.model_config)
        self._compiler = Compiler(served_vocabulary(tokenizer, stop_tokens, vocab_size))
        settings = vllm_config.structured_outputs_config
        self._options = SchemaOptions(
            whitespace="compact" if settings.disable_any_whitespace else "auto",
            close_objects=closes_objects() or settings.disable_additional_properties,
        )

    def compile_grammar(
        self,
        request_type: StructuredOutputOptions,
        grammar_spec: str,
        stop_token_ids: set[int] | None = None,
    ) -> MaskwrightGrammar:
        grammar = self._compiler.compile(_constraint(request_type, grammar_spec), **self._options)
        return MaskwrightGrammar(grammar.matcher(stop_tokens=stop_token_ids or None))

    def destroy(self) -> None:
        """The compiler holds only memory, which goes when the backend does."""


def _constraint(kind: StructuredOutputOptions, source: str) -> Constraint:
    match kind:
        case StructuredOutputOptions.JSON:
            return Constraint.json_schema(source)
        case StructuredOutputOptions.JSON_OBJECT:
            return Constraint.json_object()
        case StructuredOutputOptions.REGEX:
            return Constraint.regex(source)
        case StructuredOutputOptions.CHOICE:
            return Constraint.choice(json.loads(source))
        case StructuredOutputOptions.GRAMMAR:
            return Constraint.grammar(source)
        case StructuredOutputOptions.STRUCTURAL_TAG:
            return Constraint.structural_tag(source)
    raise ValueError(f"Maskwright knows no structured output of the kind {kind}")


def _model_stop_tokens(model_config: Any) -> list[int]:
    listed = model_config.try_get_generation_config().get("eos_token_id")
    return [listed] if isinstance(listed, int) else list(listed or ())
