"""What the benchmarks ask of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from importlib import metadata
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from compare.tokenizer import Tokenizer

Syntax = Literal[
    "json_schema",
    "json_schema_in_any_order",
    "json_schema_with_budget",
    "regex",
    "choice",
    "gbnf",
    "lark",
    "llguidance_lark",
    "structural_tag",
]
Constraint = Mapping[Syntax, object]
"""One language in several syntaxes. An engine takes the first that it reads."""

Masks = NDArray[np.int32]
Call = Callable[[], object]


class Matcher(NamedTuple):
    """An engine's matcher, with its methods bound so that no code of ours is timed with them."""

    native: Any
    fill_mask: Call
    accept: Callable[[int], object]
    can_stop: Callable[[], bool]


Start = Callable[[], Matcher]
"""A compiled constraint. Each call begins a sequence, and may end the one before."""


class UnsupportedError(Exception):
    """The engine lacks a kind of constraint, or a feature."""


class Engine(ABC):
    """An engine with its vocabulary prepared.

    The methods for features do their setting up, and return the call that is to be timed. It may
    write through raw pointers, so keep `masks` alive.
    """

    name: ClassVar[str]
    package: ClassVar[str]
    has_caches: ClassVar[bool] = True
    """Whether one constraint's work may help the next."""

    compilers: Mapping[Syntax, Callable[[Any], Any]]

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.row = self.new_masks(1)[0]
        """Where `Matcher.fill_mask` writes."""

    @classmethod
    def version(cls) -> str:
        return f"{cls.package} {metadata.version(cls.package)}"

    @classmethod
    def warmed_up(cls, tokenizer: Tokenizer) -> Self:
        """Compiles one trivial constraint, since some engines prepare a vocabulary on first use."""
        engine = cls(tokenizer)
        engine.compile({"json_schema": '{"type": "string"}', "regex": "ok"})().fill_mask()
        return engine

    def without_caches(self) -> Self:
        return self.warmed_up(self.tokenizer) if self.has_caches else self

    def new_masks(self, height: int) -> Masks:
        return np.full((height, (len(self.tokenizer.tokens) + 31) // 32), -1, np.int32)

    def syntax_for(self, constraint: Constraint) -> Syntax:
        for syntax in constraint:
            if syntax in self.compilers:
                return syntax
        raise UnsupportedError

    def compile(self, constraint: Constraint) -> Start:
        syntax = self.syntax_for(constraint)
        return partial(self.start, self.compilers[syntax](constraint[syntax]))

    @abstractmethod
    def start(self, grammar: Any) -> Matcher:
        """Begins a sequence under what one of `compilers` has returned."""

    @abstractmethod
    def bind(self, matcher: Any) -> Matcher:
        """Wraps one of the engine's own matchers."""

    def cloning(self, matcher: Any) -> Call:
        """Returns an independent matcher."""
        raise UnsupportedError

    def rolling_back(self, matcher: Any, tokens: list[int]) -> Call:
        """Accepts the tokens, and takes them back."""
        raise UnsupportedError

    def drafting(self, matcher: Any, branches: list[list[int]], masks: Masks) -> Call:
        """Fills the first row for the present state, and one after each token of each branch."""
        raise UnsupportedError

    def forcing(self, matcher: Any) -> Call:
        """Finds the tokens that must come next."""
        raise UnsupportedError

    def applying(self, logits: torch.Tensor, masks: Masks) -> Call:
        raise UnsupportedError

    def batching(self, matchers: list[Any], masks: Masks, threads: int) -> Call:
        """Fills a row for each matcher."""
        raise UnsupportedError
