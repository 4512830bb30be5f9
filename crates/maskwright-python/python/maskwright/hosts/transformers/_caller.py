"""Finds the call of `generate` that a logits processor is serving.

transformers never tells a processor that a new call has begun, and the ids cannot: a prompt that is
the previous output looks just like the previous call's next step. The stack can.
"""

import inspect
from typing import NamedTuple

from transformers import GenerationConfig, GenerationMixin

_GENERATE = inspect.unwrap(GenerationMixin.generate).__code__


class Caller(NamedTuple):
    config: GenerationConfig | None
    """The copy that `generate` made for this call alone, or `None` in a hand-written loop."""
    is_drafting: bool
    """Whether the scores are an assistant model's, which the main model will check."""


def find_caller() -> Caller:
    is_drafting = False
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code is _GENERATE:
            config = frame.f_locals.get("generation_config")
            if not getattr(config, "is_assistant", False):
                return Caller(config, is_drafting)
            is_drafting = True
        frame = frame.f_back
    return Caller(None, is_drafting)
