"""Reads a file with one case a line: `{"id", "schema", "tests": [{"valid", "text"}]}`."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    schema: str
    instances: list[tuple[str, bool]]
    """Each text, and whether it is valid."""


def read_cases(path: Path) -> Iterator[Case]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        for case in map(json.loads, lines):
            instances = [(test["text"], test["valid"]) for test in case["tests"]]
            yield Case(json.dumps(case["schema"]), instances)
