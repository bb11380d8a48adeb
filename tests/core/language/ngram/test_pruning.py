import numpy as np
import pytest

from tests.core.language.ngram.plain import all_ngrams, arpa_of, entries_of, logprobs, random_lines, trained
from wordprior.core.bundle import flatten
from wordprior.core.errors import InputError

LINES, OTHER = random_lines(0, 2000), random_lines(1)


def listed(model):
    return {ngram for ngram in entries_of(arpa_of(model)) if ngram not in [("<s>",), ("<unk>",)]}


def assert_proper(model):
    for line in OTHER[:20]:
        assert model.distribution(model.state(model.lexicon.history(line))).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("inference", ["expected", "gibbs"])
def test_counts_choose_what_stays(inference):
    model, metrics = trained(LINES, order=4, min_counts=(2, 3), inference=inference, sweeps=3)
    counts = all_ngrams(LINES, 4)
    assert listed(model) == {ngram for ngram, count in counts.items() if count >= min(len(ngram), 3)}
    assert metrics["pruned_ngrams"] == len(counts) - len(listed(model))
    assert_proper(model)


def test_an_ngram_goes_with_its_context_or_suffix():
    kept = listed(trained(LINES, order=3, min_counts=(5, 1)).model)
    counts = all_ngrams(LINES, 3)
    expected = {ngram for ngram in counts if len(ngram) == 3 and min(counts[ngram[1:]], counts[ngram[:2]]) >= 5}
    assert {ngram for ngram in kept if len(ngram) == 3} == expected


def test_smaller_budgets_are_met_closely_and_keep_the_most_useful():
    scores = []
    for budget in (200_000, 60_000, 30_000):
        model = trained(LINES, max_bytes=budget).model
        assert 0.85 * budget < 16_384 + sum(array.nbytes for array in flatten(model)[1]) <= budget
        kept = listed(model) | {("<s>",)}
        assert all(ngram[1:] in kept and ngram[:-1] in kept for ngram in kept if len(ngram) > 1)
        assert_proper(model)
        scores.append(logprobs(model, OTHER).mean())
    assert min(scores) > logprobs(trained(LINES, order=1).model, OTHER).mean() + 0.1


def test_a_budget_that_is_ample_or_impossible():
    assert trained(LINES, max_bytes=10**9).model.record is not None
    with pytest.raises(InputError, match="vocabulary alone takes"):
        trained(LINES, max_bytes=1000)


@pytest.mark.parametrize("settings", [{}, {"inference": "gibbs", "sweeps": 3}, {"max_bytes": 40_000}])
def test_what_one_document_said_is_nowhere_in_the_model(settings):
    secret = "\n".join(["w1 hunter2 w59 w58 w57 w56"] * 50)
    documents = [*LINES, secret]
    model = trained(documents, min_documents=2, **settings).model
    holders = {}
    for number, document in enumerate(documents):
        for ngram in all_ngrams(document.split("\n"), 5):
            holders.setdefault(ngram, set()).add(number)
    shared = {ngram for ngram, found in holders.items() if len(found) >= 2}
    assert listed(model) <= shared if "max_bytes" in settings else listed(model) == shared
    assert b"hunter2" not in b"".join(array.tobytes() for array in flatten(model)[1])
    assert model.record is None
    assert_proper(model)


def test_hidden_words_do_not_make_junk_likely():
    model = trained([f"{line} only{number}" for number, line in enumerate(LINES)], min_documents=2).model
    assert np.mean(logprobs(model, ["qq zz xx yy"])[:4]) < np.mean(logprobs(model, OTHER)) - 1
