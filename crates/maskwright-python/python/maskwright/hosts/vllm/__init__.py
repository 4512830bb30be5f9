"""Maskwright as vLLM's structured-output backend. Select it with `MASKWRIGHT_VLLM=1`."""

import os

_SETTING = "MASKWRIGHT_VLLM"
_VLLM_SERIES = "0.36"


def register() -> None:
    """vLLM calls this in each of its processes. It does nothing unless Maskwright is selected."""
    setting = os.environ.get(_SETTING) or "0"
    if setting == "0":
        return
    if setting != "1":
        raise ValueError(f"{_SETTING} must be 1 or 0, not {setting!r}")

    from vllm import __version__ as installed

    if not installed.startswith(f"{_VLLM_SERIES}."):
        raise RuntimeError(
            f"Maskwright hooks into vLLM {_VLLM_SERIES}, but vLLM {installed} is installed. "
            f"Install a matching version of either, or unset {_SETTING}."
        )

    from maskwright.hosts.vllm.hook import install

    install()
