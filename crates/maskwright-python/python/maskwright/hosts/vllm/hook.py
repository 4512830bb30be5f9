"""Puts the backend into vLLM, which has no registry for one. Every patch is in this file."""

import inspect
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, get_args

from vllm.config.structured_outputs import StructuredOutputsBackend
from vllm.entrypoints.generate.beam_search.offline import BeamSearchOfflineMixin
from vllm.logger import init_logger
from vllm.sampling_params import SamplingParams
from vllm.v1.structured_output import StructuredOutputManager, backend_xgrammar
from vllm.v1.structured_output.request import get_structured_output_key
from vllm.v1.structured_output.utils import allocate_token_bitmask

from maskwright import __version__
from maskwright.hosts.vllm.backend import MaskwrightBackend

# The front end stamps each request with this. The prefix leads vLLM's validation to the function
# that is replaced below. The rest makes an engine that lacks the hook refuse the request.
_BACKEND_NAME = "xgrammar-replaced-by-maskwright"


@cache
def install() -> None:
    _patch_front_end()
    _patch_engine()
    _patch_beam_search()
    # vLLM shows only the loggers beneath its own.
    init_logger("vllm.maskwright").info("Structured outputs use Maskwright %s.", __version__)


def _patch_front_end() -> None:
    """Keeps vLLM's general checks of a request, and leaves the constraint to the engine.

    The front end validates on its event loop, where a long compile would stall every client. The
    engine compiles on a pool, and reports a failure as the same client error.
    """

    def validate_constraint(sampling_params: Any) -> None:
        """Also stops XGrammar from vetting structural tags, and formats that go beside tools."""

    def validate_request(
        self: Any, model_config: Any, structured_outputs_config: Any, tokenizer: Any
    ) -> None:
        validate(self, model_config, SimpleNamespace(backend=_BACKEND_NAME), tokenizer)

    _replace(backend_xgrammar, "validate_xgrammar_grammar", validate_constraint)
    validate = _replace(SamplingParams, "_validate_structured_outputs", validate_request)


def _patch_engine() -> None:
    """Builds the backend at startup, so that a tokenizer that does not fit stops the server."""

    def create_manager(self: Any, vllm_config: Any) -> None:
        create(self, vllm_config)
        model = vllm_config.model_config
        if model.runner_type == "generate" and not model.skip_tokenizer_init:
            backend = MaskwrightBackend(vllm_config, self.tokenizer, model.get_vocab_size())
            # vLLM's Rust front end loads no plugins, and asks for built-in backends by name.
            names = (_BACKEND_NAME, *get_args(StructuredOutputsBackend))
            self.backends.update(dict.fromkeys(names, backend))

    create = _replace(StructuredOutputManager, "__init__", create_manager)


def _patch_beam_search() -> None:
    """`LLM.beam_search` chooses a backend of its own."""

    def start(self: Any, structured_outputs: Any, tokenizer: Any) -> tuple[Any, Any, Any]:
        width = self.model_config.get_vocab_size()
        backend = MaskwrightBackend(self.llm_engine.vllm_config, tokenizer, width)
        key = get_structured_output_key(structured_outputs)
        return backend, key, allocate_token_bitmask(1, width)

    _replace(BeamSearchOfflineMixin, "_init_beam_search_structured_output", start)


def _replace(owner: Any, name: str, replacement: Callable[..., Any]) -> Any:
    """Returns the function that was there, which must have had the same parameters."""
    original = getattr(owner, name, None)
    if original is None or _parameters(original) != _parameters(replacement):
        raise RuntimeError(
            f"Maskwright does not fit this build of vLLM: {owner.__name__}.{name} should exist "
            f"and take {_parameters(replacement)}."
        )
    setattr(owner, name, replacement)
    return original


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)
