import pytest

import maskwright

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def compiler():
    """For the vocabulary in which token `n` is byte `n`, and 256 stops."""
    return maskwright.Compiler(maskwright.Vocabulary.bytes())


@pytest.fixture(scope="session")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(MODEL, padding_side="left")
