"""Counts of long texts against the makers' own vocabularies. As a script, prints a table.

Every vocabulary is read from an installed file, so nothing is downloaded.
"""

import base64
import functools
import json
import re
import statistics

import long_texts
import passages
import pytest
import sentencepiece
import tiktoken
import tokenizers
from common import answers
from long_texts import PACKAGES


def byte_pairs(ranks, pattern):
    ranks = {base64.b64decode(token): int(rank) for token, rank in ranks}
    return tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}).encode


def listed(vocabulary, module, constant):
    source = (PACKAGES / module).read_text(encoding="utf-8")
    pattern = re.search(constant + r' = r"+(.*?)"+(?:  #|\n)', source)[1]
    return byte_pairs(map(bytes.split, (PACKAGES / vocabulary).read_bytes().splitlines()), pattern)


def llama(version, constant):
    folder = f"llama_models/llama{version}"
    return listed(f"{folder}/tokenizer.model", f"{folder}/tokenizer.py", constant)


def qwen():
    folder = "qwen_agent/utils"
    return listed(f"{folder}/qwen.tiktoken", f"{folder}/tokenization_qwen.py", "PAT_STR")


def tekken():
    model = json.loads((PACKAGES / "mistral_common/data/tekken_240911.json").read_bytes())
    config = model["config"]
    used = model["vocab"][: config["default_vocab_size"] - config["default_num_special_tokens"]]
    return byte_pairs(((it["token_bytes"], it["rank"]) for it in used), config["pattern"])


def mistral_7b():
    path = PACKAGES / "mistral_common/data/tokenizer.model.v1"
    return sentencepiece.SentencePieceProcessor(model_file=str(path)).encode


def claude_2():
    return tokenizers.Tokenizer.from_file(str(PACKAGES / "anthropic/tokenizer.json")).encode


TOKENIZERS = {
    "mistral-nemo": tekken,
    "open-mistral-7b": mistral_7b,
    "qwen2.5-72b-instruct": qwen,
    "llama-3.3-70b-instruct": lambda: llama(3, "pat_str"),
    "llama-4-maverick": lambda: llama(4, "O200K_PATTERN"),
    "claude-2.1": claude_2,
}
# Models whose own tokenizer is not at hand, and those that each must cover.
STAND_INS = {
    "deepseek-chat": ["mistral-nemo", "qwen2.5-72b-instruct", "llama-3.3-70b-instruct"],
    "some-unknown-model": list(TOKENIZERS),
}
MODELS = [*TOKENIZERS, *STAND_INS]
FITTED = long_texts.fitted() | passages.FITTED
HELD_OUT = long_texts.held_out() | passages.HELD_OUT
RUNS = long_texts.runs()
TEXTS = FITTED | HELD_OUT | RUNS


@functools.cache
def real_counts(model):
    if model in STAND_INS:
        return [max(it) for it in zip(*map(real_counts, STAND_INS[model]), strict=True)]
    encode = TOKENIZERS[model]()
    return [len(encode(text)) for text in TEXTS.values()]


@functools.cache
def ratios(model):
    """For each text, the count of its message over the real count of the text."""
    requests = [[{"role": "user", "content": text}] for text in TEXTS.values()]
    counts = answers(["count", "--json", "--model", model], requests)
    rows = zip(TEXTS, counts, real_counts(model), strict=True)
    return {name: count["messages"][0] / real for name, count, real in rows}


@pytest.mark.parametrize("model", MODELS)
def test_no_kind_of_text_is_counted_too_low(model):
    assert {it: ratios(model)[it] for it in FITTED if ratios(model)[it] < 1} == {}


@pytest.mark.parametrize("model", MODELS)
def test_no_run_of_one_character_and_no_drawing_is_counted_too_low(model):
    assert {it: ratios(model)[it] for it in RUNS if ratios(model)[it] < 1} == {}


@pytest.mark.parametrize("model", MODELS)
def test_the_scale_holds_for_languages_that_it_was_not_fitted_on(model):
    assert {it: ratios(model)[it] for it in HELD_OUT if ratios(model)[it] < 1} == {}


@pytest.mark.parametrize("model", TOKENIZERS)
def test_the_usual_excess_is_moderate(model):
    long = (FITTED | HELD_OUT).keys() - passages.FITTED.keys() - passages.HELD_OUT.keys()
    assert statistics.median(ratios(model)[it] for it in long) <= 1.5


if __name__ == "__main__":
    kinds = ["prose", "python", "json", "csv"]
    print("| Model |", " | ".join(kinds), "| Lowest | Median | Highest |", end=" ")
    print(f"Of {len(HELD_OUT)} held out, not under | Lowest | ({len(FITTED)} texts)")
    for model in MODELS:
        fitted, held_out = ([ratios(model)[it] for it in names] for names in (FITTED, HELD_OUT))
        figures = [*map(ratios(model).get, kinds), min(fitted), statistics.median(fitted)]
        cells = [f"{it:.2f}" for it in (*figures, max(fitted))]
        cells += [str(sum(it >= 1 for it in held_out)), f"{min(held_out):.2f}"]
        print(f"| `{model}` |", " | ".join(cells), "|")
