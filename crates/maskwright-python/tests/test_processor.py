"""The logits processor's hard cases, with a tiny random model whose tokens are bytes."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM, T5Config, T5ForConditionalGeneration

import maskwright
from maskwright.hosts.transformers import GrammarLogitsProcessor

STOP, PAD, LOGITS = 256, 260, 264
PATTERN = r"<[a-d]{2,6}(,[0-9]{1,3})?>"
ENDLESS = r"\[[a-z]{30,}\]|\([a-z]{0,40}\)"


def tiny_model(seed):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    tokens = {"vocab_size": LOGITS, "eos_token_id": STOP, "pad_token_id": PAD}
    config = LlamaConfig(num_hidden_layers=1, initializer_range=0.5, **sizes, **tokens)
    return LlamaForCausalLM(config).eval()


MODEL, ASSISTANT = tiny_model(1), tiny_model(2)
GREEDY = {
    "greedy": {},
    "lookup": {"prompt_lookup_num_tokens": 4},
    "assisted": {"assistant_model": ASSISTANT},
}
MODES = GREEDY | {
    "sampling": {"do_sample": True, "num_return_sequences": 3},
    "beams": {"num_beams": 4, "num_return_sequences": 2},
    "sampled beams": {"num_beams": 3, "do_sample": True},
    "sampled lookup": {"prompt_lookup_num_tokens": 4, "do_sample": True},
    "sampled assisted": {"assistant_model": ASSISTANT, "do_sample": True},
}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


def ids(*rows):
    return torch.tensor([list(row) for row in rows])


def generate(processor, prompts, **options):
    torch.manual_seed(3)
    return MODEL.generate(
        prompts,
        attention_mask=torch.ones_like(prompts),
        logits_processor=[processor],
        **{"max_new_tokens": 50} | options,
    )


def replies(output, prompts):
    """Each row's text. Only stop tokens and padding may follow it, and a stop token must."""
    rows = output[:, prompts.shape[1] :].tolist()
    assert all(set(row[row.index(STOP) :]) <= {STOP, PAD} for row in rows)
    return [bytes(row[: row.index(STOP)]).decode() for row in rows]


def all_match(pattern, output, prompts):
    return all(re.fullmatch(pattern, reply) for reply in replies(output, prompts))


def allowed(processor, *rows):
    scores = processor(ids(*rows), torch.zeros(len(rows), LOGITS))
    return [row.isfinite().nonzero().flatten().tolist() for row in scores]


@each_mode
def test_any_prompt_may_follow_any_other(compiler, mode):
    processor = GrammarLogitsProcessor(compiler.regex(PATTERN))
    prompts = ids(b"<ab,1><abc<")
    for follow in (
        lambda row, prompt_length: row[:prompt_length],
        lambda row, prompt_length: row[: prompt_length + 1],
        lambda row, _: row,
        lambda row, _: row[:-1],
        lambda row, _: [*row, *b"and again"],
        lambda row, _: row[:3],
    ):
        prompts = ids(follow(generate(processor, prompts, **mode)[0].tolist(), prompts.shape[1]))
        assert all_match(PATTERN, generate(processor, prompts, **mode), prompts)


@each_mode
def test_a_budget_always_leaves_a_valid_text(compiler, mode):
    grammar, prompts = compiler.regex(ENDLESS), ids(b"(ab)[cd")
    for max_tokens, max_new_tokens in (3, 50), (9, 9), (50, 12):
        processor = GrammarLogitsProcessor(grammar, max_tokens=max_tokens)
        output = generate(processor, prompts, max_new_tokens=max_new_tokens, **mode)
        assert all_match(ENDLESS, output, prompts)
        assert output.shape[1] - prompts.shape[1] <= max_tokens
        assert len(processor.shortened(output)) == len(output)


@pytest.mark.filterwarnings("ignore:Using the model-agnostic default")
@each_mode
def test_a_budget_keeps_within_max_length_and_its_default(compiler, mode):
    pattern, prompts = r"[a-z]+\x00", ids(b"(ab)[cd")
    processor = GrammarLogitsProcessor(compiler.regex(pattern), max_tokens=50)
    unwilling = {"sequence_bias": [[[0], -30.0]], "max_new_tokens": None}
    for limit in {}, {"max_length": 12}:
        output = generate(processor, prompts, **unwilling, **limit, **mode)
        assert all_match(pattern, output, prompts) and all(processor.shortened(output))


@pytest.mark.parametrize("mode", GREEDY.values(), ids=GREEDY)
def test_a_greedy_row_is_shortened_exactly_when_it_differs(compiler, mode):
    grammar, verdicts = compiler.regex("[a-e]{0,12}!"), set()
    budgeted = GrammarLogitsProcessor(grammar, max_tokens=7)
    for letter in b"abcdefghijkl":
        prompts = ids([letter, *b"abc!", letter])
        free = generate(GrammarLogitsProcessor(grammar), prompts)
        output = generate(budgeted, prompts, **mode)
        differs = not torch.equal(output, free)
        assert budgeted.shortened(output) == [differs]
        verdicts.add(differs)
    assert verdicts == {False, True}


@pytest.mark.parametrize("name", ["greedy", "sampling", "beams"])
def test_each_prompt_has_its_own_grammar_and_verdict(compiler, name):
    grammars = [compiler.regex("[xy]"), compiler.regex(r"[a-z]+\x00")]
    processor, prompts = GrammarLogitsProcessor(grammars, max_tokens=4), ids(b"hi", b"hi")
    unwilling = {"sequence_bias": [[[0], -30.0]], "return_dict_in_generate": True}
    output = generate(processor, prompts, **unwilling, **MODES[name])
    half = len(output.sequences) // 2
    assert all_match("[xy]", output.sequences[:half], prompts)
    assert all_match("[a-z]+\0", output.sequences[half:], prompts)
    assert processor.shortened(output) == [False] * half + [True] * half


def test_more_beams_than_texts(compiler):
    processor, prompts = GrammarLogitsProcessor(compiler.choice(["yes", "no"])), ids(b"?")
    output = generate(processor, prompts, num_beams=6, num_return_sequences=4)
    assert set(replies(output, prompts)) == {"yes", "no"}


@pytest.mark.parametrize("do_sample", [False, True])
@pytest.mark.parametrize(
    "rule",
    [
        {"min_new_tokens": 20},
        {"no_repeat_ngram_size": 1},
        {"suppress_tokens": [ord("a")], "remove_invalid_values": True},
    ],
)
def test_the_grammar_outranks_a_rule_that_would_leave_no_token(compiler, rule, do_sample):
    processor, prompts = GrammarLogitsProcessor(compiler.regex("aaa")), ids(b"?")
    assert replies(generate(processor, prompts, do_sample=do_sample, **rule), prompts) == ["aaa"]


def test_the_calls_own_stop_token_ends_the_text():
    vocabulary = maskwright.Vocabulary([b"a"], stop_tokens=1, logits_width=LOGITS)
    processor = GrammarLogitsProcessor(maskwright.Compiler(vocabulary).regex("aa"))
    assert generate(processor, ids([5]), suppress_tokens=[1]).tolist() == [[5, 0, 0, STOP]]


def test_a_prompt_may_be_embeddings(compiler):
    processor = GrammarLogitsProcessor(compiler.regex(PATTERN), max_tokens=20)
    embeddings = MODEL.get_input_embeddings()(ids(b"ab", b"cd"))
    for _ in range(2):
        output = MODEL.generate(
            inputs_embeds=embeddings, logits_processor=[processor], max_new_tokens=20
        )
        assert all_match(PATTERN, output, ids(b""))
        assert processor.shortened(output) == [False, False]


def test_an_encoder_decoder_model(compiler):
    torch.manual_seed(1)
    tokens = {"vocab_size": LOGITS, "eos_token_id": STOP, "pad_token_id": PAD}
    config = T5Config(d_model=8, d_ff=8, num_layers=1, decoder_start_token_id=PAD, **tokens)
    processor = GrammarLogitsProcessor(compiler.regex(PATTERN))
    output = T5ForConditionalGeneration(config).generate(
        ids(b"ab", b"cd"), logits_processor=[processor], max_new_tokens=20, num_beams=2
    )
    assert all_match(PATTERN, output, ids([PAD]))


def test_threads_share_a_processor(compiler):
    processor = GrammarLogitsProcessor(compiler.regex(PATTERN))
    prompts = [ids(b"x" * length) for length in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda it: generate(processor, it).tolist(), prompts))
    assert outputs == [generate(processor, it).tolist() for it in prompts]


def test_a_hand_written_loop_may_reorder_repeat_and_leap(compiler):
    processor = GrammarLogitsProcessor(compiler.choice(["abc", "xyz"]))
    a, b, c, x, y, z = ([byte] for byte in b"abcxyz")
    assert allowed(processor, b"1", b"2") == [a + x, a + x]
    assert allowed(processor, b"1a", b"2x") == [b, y]
    assert allowed(processor, b"2xy", b"1a?") == allowed(processor, b"2xy", b"1a?") == [z, [STOP]]
    assert allowed(processor, b"1x") == [y]
    assert allowed(processor, b"1abc") == [[STOP]]
    assert allowed(processor, b"1ab") == [c]
    assert allowed(processor, b"1abc, and then") == [a + x]
    processor.reset()
    assert allowed(processor, b"1abc, and thena") == [a + x]


def test_the_given_scores_are_left_alone(compiler):
    scores = torch.ones(1, LOGITS, dtype=torch.bfloat16)
    masked = GrammarLogitsProcessor(compiler.regex("a"))(ids(b"?"), scores)
    assert (masked.dtype, masked.isfinite().sum(), scores.sum()) == (torch.bfloat16, 1, LOGITS)


def test_misuse_is_explained(compiler):
    grammar = compiler.regex("abc")
    with pytest.raises(TypeError, match="Grammar"):
        GrammarLogitsProcessor({"type": "string"})
    with pytest.raises(maskwright.MatchError, match="4 would do"):
        GrammarLogitsProcessor(grammar, max_tokens=3)
    with pytest.raises(ValueError, match="logits_width"):
        GrammarLogitsProcessor(grammar)(ids(b"?"), torch.zeros(1, 200))
    with pytest.raises(ValueError, match="one for each prompt"):
        generate(GrammarLogitsProcessor([grammar] * 2), ids(b"?"), num_beams=2)
    processor = GrammarLogitsProcessor(grammar)
    with pytest.raises(ValueError, match="prompts included"):
        processor.shortened(generate(processor, ids(b"?"))[:, 1:])
