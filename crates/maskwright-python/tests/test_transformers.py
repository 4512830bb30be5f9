"""A real model under each of transformers' ways to decode."""

import copy
import json

import jsonschema
import pytest
import torch
from transformers import AutoModelForCausalLM

import maskwright
from maskwright.hosts.transformers import GrammarLogitsProcessor

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 16},
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
    },
    "required": ["name", "age"],
    "additionalProperties": False,
}
ADA = 'Like {"name":"Bo","age":7}: Ada Lovelace is 36.'


@pytest.fixture(scope="module")
def model(tokenizer):
    return AutoModelForCausalLM.from_pretrained(tokenizer.name_or_path, dtype=torch.float32)


@pytest.fixture(scope="module")
def assistant(model):
    """The model without most of its layers, so that its drafts are often wrong."""
    config = copy.deepcopy(model.config)
    config.num_hidden_layers = 2
    return AutoModelForCausalLM.from_pretrained(
        model.name_or_path, config=config, dtype=torch.float32
    )


@pytest.fixture(scope="module")
def grammar(tokenizer):
    compiler = maskwright.Compiler(maskwright.Vocabulary.from_transformers(tokenizer))
    return compiler.json_schema(SCHEMA, whitespace="compact")


@pytest.fixture(scope="module")
def generate(model, tokenizer):
    """Returns each reply's value, once it is known to be valid, and whether it was shortened."""

    def generate(processor, prompts, **options):
        texts = [f"<|im_start|>user\n{it}<|im_end|>\n<|im_start|>assistant\n" for it in prompts]
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        torch.manual_seed(1)
        output = model.generate(
            **inputs, logits_processor=[processor], max_new_tokens=80, **options
        )
        replies = output[:, inputs.input_ids.shape[1] :]
        assert all(tokenizer.eos_token_id in reply for reply in replies)
        values = list(map(json.loads, tokenizer.batch_decode(replies, skip_special_tokens=True)))
        for value in values:
            jsonschema.validate(value, SCHEMA)
        return values, processor.shortened(output)

    return generate


@pytest.fixture(scope="module")
def processor(grammar):
    """One for all the tests, since it can be used again."""
    return GrammarLogitsProcessor(grammar)


@pytest.fixture(scope="module")
def greedy(generate, processor):
    return generate(processor, [ADA])[0]


def test_a_padded_batch_equals_its_rows(generate, processor, greedy):
    values, shortened = generate(processor, ["Al, 5", ADA, f"{ADA} She has a friend, Bo."])
    assert [values[1]] == greedy
    assert shortened == [False] * 3


def test_sampling(generate, processor):
    options = {"do_sample": True, "temperature": 1.5, "top_k": 0, "num_return_sequences": 4}
    values, _ = generate(processor, [ADA], **options)
    assert len({value["name"] for value in values}) > 1


@pytest.mark.parametrize("do_sample", [False, True])
def test_beam_search(generate, processor, do_sample):
    options = {"num_beams": 3, "num_return_sequences": 2, "early_stopping": True}
    values, _ = generate(processor, ["Al, 5", ADA], do_sample=do_sample, **options)
    assert len(values) == 4


def test_prompt_lookup_equals_greedy(generate, processor, greedy):
    assert generate(processor, [ADA], prompt_lookup_num_tokens=5)[0] == greedy


def test_assisted_decoding_equals_greedy(generate, processor, greedy, assistant):
    assert generate(processor, [ADA], assistant_model=assistant)[0] == greedy


def test_assisted_sampling(generate, processor, assistant):
    values, _ = generate(processor, [ADA], assistant_model=assistant, do_sample=True)
    assert len(values) == 1


def test_a_budget_shortens_and_says_so(generate, processor, grammar):
    prompts = ["As JSON: Ada Lovelace is 36."]
    whole, _ = generate(processor, prompts)
    tight = GrammarLogitsProcessor(grammar, max_tokens=grammar.matcher().tokens_needed())
    values, shortened = generate(tight, prompts)
    assert values != whole and shortened == [True]
    assert generate(GrammarLogitsProcessor(grammar, max_tokens=80), prompts) == (whole, [False])
