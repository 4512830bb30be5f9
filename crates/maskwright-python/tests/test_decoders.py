"""The text that a tokenizer's own decoder gives back is the text that was constrained."""

import json
import pickle
import random
import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jsonschema
import pytest
import tiktoken
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers

from maskwright import CompileError, Compiler, Grammar, Vocabulary
from maskwright.hosts._vocabulary import served_vocabulary

Decode = Callable[[list[int]], str]

WORDS = ["yes", "no", "positive", "pos", "да", "é1", '{"', '":', "a▁b"]
PIECES = [*string.ascii_letters, *string.digits, *'{}[]",:.-\\', *"дане日é", *WORDS]
METASPACE = ["▁", "▁▁", "▁▁▁a", *PIECES, *(f"▁{piece}" for piece in PIECES)]
FALLBACK = [f"<0x{byte:02X}>" for byte in range(256)]
BYTE_LEVEL = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġyes", "yes", "ĠĠ", "Ð´Ð°", "ĠÐ"]

REPLACE, STRIP = decoders.Replace("▁", " "), decoders.Strip(" ", 1, 0)
GEMMA = [REPLACE, decoders.ByteFallback(), decoders.Fuse()]
KINDS = {
    "byte level": (BYTE_LEVEL, [decoders.ByteLevel()]),
    "byte level, stripped": (BYTE_LEVEL, [decoders.ByteLevel(), STRIP]),
    "metaspace always": (METASPACE, [decoders.Metaspace(prepend_scheme="always")]),
    "metaspace first": (METASPACE, [decoders.Metaspace(prepend_scheme="first")]),
    "metaspace never": (METASPACE, [decoders.Metaspace(prepend_scheme="never")]),
    "metaspace with bytes": (METASPACE + FALLBACK, [decoders.Metaspace(), decoders.ByteFallback()]),
    "metaspace, stripped": (METASPACE + FALLBACK, [decoders.Metaspace(), *GEMMA[1:], STRIP]),
    "replace": (METASPACE, [REPLACE]),
    "llama 2": (METASPACE + FALLBACK, [*GEMMA, STRIP]),
    "gemma": (METASPACE + FALLBACK, GEMMA),
}
REGEXES = [".{10}", ".{1,2}", "yes|no|да", " ?[a-z]+", "  yes", "( [0-9])*", "[д日]{3} é"]
SCHEMA = {
    "type": "object",
    "properties": {"да": {"enum": ["да", "не 日"]}, "n": {"type": "string", "maxLength": 4}},
    "required": ["да", "n"],
    "additionalProperties": False,
}


def build(kind: str) -> Tokenizer:
    pieces, steps = KINDS[kind]
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0), *((it, -1) for it in pieces)], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = steps[0] if len(steps) == 1 else decoders.Sequence(steps)
    tokenizer.add_special_tokens(["</s>"])
    tokenizer.add_tokens(["Müller", "Ġadded", "▁added", "  ", " x y"])
    return tokenizer


def walks(grammar: Grammar, count: int, spare: int = 12) -> Iterator[list[int]]:
    """Without the stop token. Budgets end the walks, and some leave no token to spare."""
    rng, needed = random.Random(0), grammar.matcher().tokens_needed()
    for _ in range(count):
        budget = needed + rng.choice([0, 1, spare, spare])
        matcher, tokens = grammar.matcher(budget), []
        while not matcher.is_stopped():
            tokens.append(rng.choice(list(matcher.mask())))
            assert matcher.accept(tokens[-1])
        assert len(tokens) <= budget
        yield tokens[:-1]


def assert_walks_match(vocabulary: Vocabulary, decode: Decode, regexes: list[str]) -> None:
    compiler = Compiler(vocabulary)
    for regex in regexes:
        for tokens in walks(compiler.regex(regex), 40):
            assert re.fullmatch(regex, decode(tokens)), (regex, tokens)
            assert vocabulary.decode(tokens).decode() == decode(tokens)
    for tokens in walks(compiler.json_schema(SCHEMA), 20):
        jsonschema.validate(json.loads(decode(tokens)), SCHEMA)


@pytest.mark.parametrize("kind", KINDS)
def test_walks_decode_to_a_match(kind: str) -> None:
    tokenizer = build(kind)
    vocabulary = Vocabulary.from_tokenizers(tokenizer, stop_tokens="</s>")
    assert_walks_match(pickle.loads(pickle.dumps(vocabulary)), tokenizer.decode, REGEXES)


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_mask_has_each_token_that_decodes_to_a_beginning(kind: str) -> None:
    tokenizer = build(kind)
    vocabulary = Vocabulary.from_tokenizers(tokenizer, stop_tokens="</s>")
    members = ["positive", " yes", "added", "ab", "   a"]
    mask = Compiler(vocabulary).choice(members).matcher().mask()
    for token in range(vocabulary.width):
        if vocabulary.first_token_bytes(token) is not None:
            text = tokenizer.decode([token])
            assert (token in mask) == any(it.startswith(text) for it in members), text


@pytest.mark.parametrize("kind", KINDS)
def test_a_server_decodes_the_reply_after_its_prompt(kind: str) -> None:
    tokenizer = build(kind)
    wrapper = SimpleNamespace(backend_tokenizer=tokenizer, eos_token_id=None)
    stop_tokens = [tokenizer.token_to_id("</s>")]
    vocabulary = served_vocabulary(wrapper, stop_tokens, tokenizer.get_vocab_size())

    def decode(tokens: list[int]) -> str:
        return tokenizer.decode([tokenizer.token_to_id("a"), *tokens]).removeprefix("a")

    assert_walks_match(vocabulary, decode, REGEXES)


@pytest.mark.parametrize("kind", ["metaspace always", "llama 2"])
def test_the_tokenizers_own_first_token_is_forced_and_fits_a_budget(kind: str) -> None:
    tokenizer = build(kind)
    compiler = Compiler(Vocabulary.from_tokenizers(tokenizer, stop_tokens="</s>"))
    for text in "positive", "yes no", "да":
        tokens, grammar = tokenizer.encode(text).ids, compiler.choice([text])
        assert tokenizer.id_to_token(tokens[0]) == "▁" + text.split()[0]
        assert grammar.matcher().forced_tokens() == tokens
        assert grammar.matcher(len(tokens) + 1).accept_all(tokens)


@pytest.mark.parametrize(
    "normalizer",
    [
        normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        normalizers.Sequence([normalizers.Strip(), normalizers.Lowercase(), normalizers.NFKC()]),
        normalizers.NFD(),
    ],
    ids=["llama 2", "folding", "nfd"],
)
@pytest.mark.parametrize("kind", ["byte level", "llama 2"])
def test_added_tokens_decode_as_the_library_has_it(kind: str, normalizer: Any) -> None:
    tokenizer = build(kind)
    tokenizer.normalizer = normalizer
    tokenizer.add_tokens(["<Sep>", " ﬁn É ", AddedToken("<Raw é>", normalized=False)])
    tokenizer = Tokenizer.from_str(tokenizer.to_str())
    vocabulary = Vocabulary.from_tokenizers(tokenizer, stop_tokens="</s>")
    for token, added in tokenizer.get_added_tokens_decoder().items():
        if not added.special:
            text = vocabulary.decode([token, token]).decode(errors="replace")
            assert text == tokenizer.decode([token, token]), added


def test_a_pickle_of_the_first_release_means_what_it_meant() -> None:
    """Written by 0.1.0 for a Metaspace tokenizer, whose first space that version kept."""
    old = pickle.loads((Path(__file__).parent / "data/vocabulary-0.1.0.pickle").read_bytes())
    texts = [None, b" ", b" yes", b"y", b"e", b"s", b"yes", None, b"<b>", None, None, None]
    for vocabulary in old, pickle.loads(pickle.dumps(old)):
        assert [vocabulary.token_bytes(token) for token in range(vocabulary.width)] == texts
        assert vocabulary.stop_tokens == [7]
        assert vocabulary.special_tokens == {"</s>": 7, "<b>": 8, "<call>": 10, "<unk>": 0}
        for text, mask, forced in ("yes", [3, 6], [6]), (" yes", [1, 2], [2]):
            matcher = Compiler(vocabulary).choice([text]).matcher()
            assert (list(matcher.mask()), matcher.forced_tokens()) == (mask, forced)


def train_sentencepiece(folder: Path, **options: Any) -> Any:
    sentencepiece = pytest.importorskip("sentencepiece")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*PIECES, "The cat sat", "yes no да"] * 5),
        model_prefix=folder / "model",
        vocab_size=350,
        hard_vocab_limit=False,
        byte_fallback=True,
        control_symbols=["<ctrl0>"],
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return sentencepiece.SentencePieceProcessor(model_file=str(folder / "model.model"))


@pytest.mark.parametrize("add_dummy_prefix", [True, False])
@pytest.mark.parametrize("remove_extra_whitespaces", [True, False])
def test_walks_decode_to_a_match_by_sentencepiece(
    tmp_path: Path, add_dummy_prefix: bool, remove_extra_whitespaces: bool
) -> None:
    processor = train_sentencepiece(
        tmp_path,
        add_dummy_prefix=add_dummy_prefix,
        remove_extra_whitespaces=remove_extra_whitespaces,
    )
    vocabulary = pickle.loads(pickle.dumps(Vocabulary.from_sentencepiece(processor)))
    assert vocabulary.stop_tokens == [processor.eos_id()]
    assert vocabulary.token_bytes(vocabulary.special_token("<ctrl0>")) is None
    assert_walks_match(vocabulary, processor.decode, REGEXES)


@pytest.mark.parametrize("attribute", ["sp", "sp_model"])
def test_a_server_may_wrap_sentencepiece(tmp_path: Path, attribute: str) -> None:
    """As vLLM and SGLang do for Ergo."""
    processor = train_sentencepiece(tmp_path)
    wrapper = SimpleNamespace(eos_token_id=-1, **{attribute: processor})
    wrapper.decode = lambda tokens, **_: processor.decode(tokens)
    vocabulary = served_vocabulary(wrapper, [3], len(processor) + 5)
    assert vocabulary.stop_tokens == [3]
    assert vocabulary.decode(processor.encode("The cat ☃")) == " The cat ☃".encode()

    wrapper.decode = lambda tokens, **_: processor.decode(tokens).strip()
    with pytest.raises(TypeError, match="does not decode as its SentencePiece model does"):
        Vocabulary.from_transformers(wrapper, stop_tokens=3)


def test_an_older_mistral_tokenizer_is_sentencepiece() -> None:
    pytest.importorskip("sentencepiece")
    from transformers import MistralCommonBackend

    tokenizer = MistralCommonBackend(files("mistral_common") / "data/tokenizer.model.v1")
    decode = partial(tokenizer.decode, skip_special_tokens=True)
    assert_walks_match(Vocabulary.from_transformers(tokenizer), decode, ["[a-z ]{6}"])


def test_a_server_may_wrap_tiktoken_and_add_to_it() -> None:
    """As vLLM does for Kimi-Audio."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding(
        "t", pat_str=".", mergeable_ranks=ranks, special_tokens={"<a>": 256}
    )
    added = {"<a>": 256, "<b>": 259}
    wrapper = SimpleNamespace(_tokenizer=encoding, eos_token_id=258, get_added_vocab=lambda: added)
    vocabulary = served_vocabulary(wrapper, [], 260)
    assert (vocabulary.stop_tokens, vocabulary.special_tokens) == ([258], added)
    assert vocabulary.decode([104, 256, 105]) == b"hi"


def test_what_the_vocabulary_cannot_write_is_told() -> None:
    compiler = Compiler(Vocabulary.from_tokenizers(build("replace"), stop_tokens="</s>"))
    with pytest.raises(CompileError, match="the vocabulary") as caught:
        compiler.choice(["yes", "本"])
    assert (caught.value.kind, caught.value.details) == ("unwritable", {"text": "本"})
    with pytest.warns(UserWarning, match="本"):
        assert compiler.gbnf('root ::= "yes" | "本"').unwritable_texts == ["本"]
