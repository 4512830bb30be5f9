import doctest
import re
from pathlib import Path

import pytest

import maskwright

REPOSITORY = Path(__file__).parents[3]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert examples
    exec(compile("\n".join(examples), page, "exec"), {})  # noqa: S102


def test_the_packages_own_example_runs():
    result = doctest.testmod(maskwright)
    assert result.attempted and not result.failed


def test_everything_public_is_documented():
    exports = [getattr(maskwright, name) for name in maskwright.__all__]
    classes = [it for it in vars(maskwright._native).values() if isinstance(it, type)]
    members = [getattr(it, name) for it in classes for name in vars(it) if name[0] != "_"]
    assert [it for it in exports + members if not it.__doc__] == []
