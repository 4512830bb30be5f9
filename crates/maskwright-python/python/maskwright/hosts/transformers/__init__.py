"""Constrains the `generate` of Hugging Face transformers."""

from maskwright.hosts.transformers._processor import GrammarLogitsProcessor

__all__ = ["GrammarLogitsProcessor"]
