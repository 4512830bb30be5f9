"""Tells GBNF from Lark, which servers take in one field."""

import re

_GBNF_START = re.compile(r"(?:[\s\ufeff]|#[^\r\n]*[\r\n])*[^\s#/:]+\s*::=")


def is_gbnf(grammar: str) -> bool:
    """Whether the first thing after any comments is `name ::=`. Lark has that only in strings."""
    return _GBNF_START.match(grammar) is not None
