import math
import random
import re

import numpy as np
import pytest

from tests.core.language.ngram.plain import (
    arpa_of,
    backed_off_logprobs,
    entries_of,
    from_arpa,
    logprobs,
    random_lines,
    trained,
)
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.arpa.reading import read_arpa
from wordprior.core.language.verbs import warm

LINES, OTHER = random_lines(0), [*random_lines(1, 100), "w1 never w2"]
SMALL = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-0.7\t</s>\t0
-0.4\ta\t0.25
-0.6\tb\t-0.1

\\2-grams:
-0.2\t<s> a\t-0.3
-0.3\ta b\t0
-0.15\tb </s>\t0

\\3-grams:
-0.05\t<s> a b

\\end\\
"""
PROBES = ["a b", "b a a", "a z b", "a a b b"]


def file_of(entries):
    orders = range(1, max(map(len, entries)) + 1)
    sections = [
        [f"{p}\t{' '.join(ngram)}\t{b}\n" for ngram, (p, b) in entries.items() if len(ngram) == n] for n in orders
    ]
    header = "".join(f"ngram {n}={len(sections[n - 1])}\n" for n in orders)
    return f"\\data\\\n{header}" + "".join(f"\\{n}-grams:\n{''.join(sections[n - 1])}" for n in orders) + "\\end\\\n"


@pytest.mark.parametrize("order", [1, 2, 5, 12])
def test_export_holds_the_model_and_imports_again(order):
    model, metrics = trained(LINES, order=order)
    arpa = arpa_of(model)
    entries, expected = entries_of(arpa), logprobs(model, OTHER + LINES[:20])
    assert backed_off_logprobs(entries, OTHER + LINES[:20]) == pytest.approx(expected, abs=2e-5)
    assert logprobs(from_arpa(arpa), OTHER + LINES[:20]) == pytest.approx(expected, abs=2e-5)
    counts = [int(count) for count in re.findall(r"ngram \d+=(\d+)", arpa)]
    assert counts == metrics["ngrams"] == [sum(len(ngram) == n for ngram in entries) for n in range(1, order + 1)]
    assert all(ngram[:-1] in entries for ngram in entries if len(ngram) > 1)


def test_export_is_laid_out_as_decoders_expect():
    assert arpa_of(from_arpa(SMALL)) == SMALL


def test_export_longer_than_its_buffer():
    lines = random_lines(0, 8000, 500)
    model = trained([*lines, "x" * 3_000_000]).model
    assert logprobs(from_arpa(arpa_of(model)), lines) == pytest.approx(logprobs(model, lines), abs=2e-5)


def test_spaces_of_a_character_model_survive():
    model = trained(["a b\tc  d", "é a"], "characters").model
    again = from_arpa(arpa_of(model), tokenizer="characters")
    assert "<space>" in arpa_of(model)
    assert logprobs(again, ["a b\t é"]) == pytest.approx(logprobs(model, ["a b\t é"]), abs=1e-5)


@pytest.mark.peers
@pytest.mark.parametrize("settings", [{"order": 2}, {"order": 6}, {"min_counts": (1, 2)}, {"inference": "gibbs"}])
def test_kenlm_agrees(tmp_path, settings):
    import kenlm

    model = trained(LINES, **settings).model
    (tmp_path / "model.arpa").write_text(arpa_of(model))
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    theirs = [score * math.log(10) for line in OTHER for score, _, _ in peer.full_scores(line)]
    assert logprobs(model, OTHER) == pytest.approx(theirs, abs=1e-4)


SAME = {
    "text before and after": f"Made by a toolkit\nngram 1=9\n\n{SMALL}trailer",
    "CRLF": SMALL.replace("\n", "\r\n"),
    "spaces for tabs": SMALL.replace("\t", "  "),
    "padded counts": SMALL.replace("ngram 1=", "ngram  1=   "),
    "no blank lines": SMALL.replace("\n\n", "\n"),
    "blank lines and indents": SMALL.replace("\n", " \n\n "),
    "no final newline": SMALL.rstrip(),
    "no back-offs of 0": SMALL.replace("\t0\n", "\n"),
    "back-off at the top order": SMALL.replace("<s> a b", "<s> a b\t-0.7"),
    "back-off after </s>": SMALL.replace("\t</s>\t0", "\t</s>\t-3"),
    "<s> at 0": SMALL.replace("-99", "0"),
    "<s> at -inf": SMALL.replace("-99", "-Inf"),
    "<UNK>": SMALL.replace("<unk>", "<UNK>"),
    "exponents": SMALL.replace("-0.05", "-5E-02").replace("0.25", "+.025e+1").replace("-2\t", "-2.\t"),
    "unsorted": file_of(dict(reversed(entries_of(SMALL).items()))),
    "empty order": SMALL.replace("3=1\n", "3=1\nngram 4=0\n").replace("\\end", "\\4-grams:\n\n\\end"),
    "empty order, no heading": SMALL.replace("3=1\n", "3=1\nngram 4=0\n"),
    "doubled markers": file_of(entries_of(SMALL) | {("<s>", "<s>"): (-0.1, -1), ("</s>", "a"): (-0.1, 0)}),
}


@pytest.mark.parametrize("name", SAME)
def test_dialects_read_alike(name):
    expected = backed_off_logprobs(entries_of(SMALL), PROBES)
    assert logprobs(from_arpa(SAME[name]), PROBES) == pytest.approx(expected, abs=1e-6)
    by_line = read_arpa(line + b"\n" for line in SAME[name].encode().split(b"\n")).model
    assert logprobs(by_line, PROBES) == pytest.approx(expected, abs=1e-6)


def test_missing_unk_is_all_but_impossible():
    model = from_arpa(SMALL.replace("-2\t<unk>\t0\n", "").replace("1=5", "1=4"))
    assert logprobs(model, ["z"])[0] == pytest.approx(-100.5 * math.log(10))


def test_slightly_positive_logprob_is_clamped():
    model = from_arpa(SMALL.replace("-0.05", "0.00003"))
    assert logprobs(model, ["a b"])[1] == 0
    assert logprobs(model, ["a z"])[1] == pytest.approx((-0.3 + 0.25 - 2) * math.log(10))


@pytest.mark.parametrize("word", ["x\vy", "x\u00a0y", "\u00a0", "x\u2028y", "\\end\\", "-0.5"])
def test_odd_words_stay_whole(word):
    model = from_arpa(re.sub(r"(?<=\s)b(?=\s)", lambda _: word, SMALL))
    assert word in model.lexicon.words.to_list() and model.lexicon.size == 5


@pytest.mark.parametrize("seed", range(5))
def test_pruned_file_may_lack_contexts_and_suffixes(seed):
    choose, entries = random.Random(seed), entries_of(arpa_of(trained(LINES).model))
    kept = [(ngram, entry) for ngram, entry in entries.items() if len(ngram) == 1 or choose.random() < 0.5]
    choose.shuffle(kept)
    lines = OTHER + LINES[:100]
    expected = backed_off_logprobs(dict(kept), lines)
    assert logprobs(from_arpa(file_of(dict(kept))), lines) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no .data. line"),
        (SMALL[: SMALL.index("-0.15")], "Line 15 .* cut short after 2 of the header's 3 2-grams"),
        (SMALL.replace("\\end\\\n", ""), "Line 20 .* cut short before .end"),
        (SMALL.replace("2=3", "2=4"), "Line 18 .* ends after 3 of the header's 4 2-grams"),
        (SMALL.replace("2=3", "2=2"), "Line 16 .* counts only 2 2-grams"),
        (SMALL.replace("ngram 3=1\n", ""), "Line 17 .*end. should be here"),
        (SMALL.replace("ngram 2=3\n", ""), "Line 3 .* count of 2-grams"),
        (SMALL.replace("2=3", f"2={10**12}"), "Line 3 .* up to 12 orders"),
        (SMALL.replace("-0.3\ta b", "-0,3\ta b"), "Line 15 .* log probability"),
        (SMALL.replace("-0.3\ta b", "nan\ta b"), "Line 15 .* log probability"),
        (SMALL.replace("-0.3\ta b", "7\ta b"), "Line 15 .* log probability"),
        (SMALL.replace("\ta b\t0", "\ta"), "Line 15 .* 2 word"),
        (SMALL.replace("\ta b\t0", "\ta b a"), "Line 15 .* not a back-off"),
        (SMALL.replace("\ta b\t0", "\ta c\t0"), "Line 15 .* not among the 1-grams"),
        (SMALL.replace("\tb\t", "\ta\t"), "Line 11 .* listed twice"),
        (SMALL.replace("b </s>", "a b"), "2-gram 'a b' twice"),
        (SMALL.replace("</s>", "c"), "no </s>"),
    ],
)
def test_damaged_files_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        from_arpa(text)


def test_mutated_files_are_refused_or_sound():
    choose, accepted = random.Random(0), 0
    pieces = [
        b"",
        b"\n",
        b"\t",
        b" ",
        b"\\",
        b"-",
        b"e",
        b"9" * 400,
        b"e999",
        b"\xff",
        b"\0",
        b"inf",
        b"<s>",
        b"a",
        b"0",
    ]
    for _ in range(1500):
        text = bytearray(SMALL.encode())
        for _ in range(choose.randint(1, 3)):
            start = choose.randrange(len(text))
            text[start : start + choose.choice([0, 0, 1, 1, 8])] = choose.choice(pieces)
        try:
            model = read_arpa([bytes(text)]).model
        except InputError:
            continue
        accepted += 1
        warm(rebuild(*flatten(model)))
        assert np.isfinite(logprobs(model, PROBES)).all()
    assert 30 < accepted < 1000
