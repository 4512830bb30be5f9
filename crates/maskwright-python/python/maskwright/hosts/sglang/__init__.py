"""SGLang's grammar backend `maskwright`. Select it with `--grammar-backend maskwright`."""

from typing import Any

_NAME = "maskwright"


def register() -> None:
    """SGLang calls this in each of its processes. It adds a choice, and loads nothing for it."""
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend
    from sglang.srt.server_args import add_grammar_backend_choices

    register_grammar_backend(_NAME, _create_backend)
    add_grammar_backend_choices([_NAME])


def _create_backend(
    _server_args: object, tokenizer: Any, vocab_size: int, eos_token_ids: set[int] | None
) -> object:
    from maskwright.hosts.sglang.backend import create_backend

    return create_backend(tokenizer, vocab_size, eos_token_ids or set())
