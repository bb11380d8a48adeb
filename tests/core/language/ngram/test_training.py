import pickle
from collections import Counter

import numpy as np
import pytest

from tests.core.language.ngram.plain import PlainPitmanYor, all_ngrams, logprobs, random_lines, trained
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.ngram import counting
from wordprior.core.language.ngram.fitting import evidence_of, log_likelihood, usual_parameters
from wordprior.core.language.ngram.lookup import paths_of
from wordprior.core.language.ngram.training import Settings, train, train_on_stream
from wordprior.core.language.stream import split
from wordprior.core.language.training_text import training_text
from wordprior.core.text.strings import strings_from

LINES, OTHER = random_lines(0), [*random_lines(1, 150), "w1 never w2 seen"]


@pytest.mark.parametrize("order", [1, 2, 3, 5, 12])
def test_fitted_model_follows_the_formula(order):
    model, metrics = trained(LINES, order=order)
    plain = PlainPitmanYor(LINES, metrics["discounts"], metrics["concentrations"])
    assert logprobs(model, OTHER + LINES[:30]) == pytest.approx(plain.logprobs(OTHER + LINES[:30]), abs=2e-5)
    lengths = Counter(map(len, all_ngrams(LINES, order)))
    assert metrics["ngrams"] == [lengths[1] + 2, *(lengths[n] for n in range(2, order + 1))]


@pytest.mark.parametrize(("discount", "concentration"), [(0.0, 2.0), (0.5, 0.0), (0.9, 30.0)])
def test_fixed_parameters_are_used_as_given(discount, concentration):
    model = trained(LINES, order=3, discount=discount, concentration=concentration).model
    plain = PlainPitmanYor(LINES, [[discount] * 4] * 3, [concentration] * 3)
    assert logprobs(model, OTHER) == pytest.approx(plain.logprobs(OTHER), abs=2e-5)


def test_one_parameter_is_fitted_while_the_other_is_fixed():
    metrics = trained(LINES, order=3, discount=0.0).metrics
    assert not np.any(metrics["discounts"])
    assert metrics["perplexity"] < trained(LINES, order=3, discount=0.0, concentration=1.0).metrics["perplexity"]


def test_no_discount_and_no_concentration_is_refused():
    with pytest.raises(InputError, match="unseen word is impossible"):
        trained(LINES, discount=0.0, concentration=0.0)


def test_gradient_matches_finite_differences():
    model = trained(LINES, order=3).model
    ids = model.lexicon.encode(strings_from(OTHER)).ids
    seating = model.record.between(0, model.trie.size)
    evidence = evidence_of(model.trie, seating, paths_of(model.trie, ids), np.ones(len(ids)))
    parameters = usual_parameters(3)
    value, gradient = log_likelihood(evidence, parameters)
    for values, slopes in zip(parameters, gradient, strict=True):
        for index in np.ndindex(values.shape):
            values[index] += 1e-6
            assert (log_likelihood(evidence, parameters)[0] - value) / 1e-6 == pytest.approx(slopes[index], abs=0.01)
            values[index] -= 1e-6


def test_held_out_perplexity_is_that_of_a_model_that_never_saw_the_text():
    text, settings = training_text(corpus_from(LINES), "whitespace"), Settings(order=4)
    rest, held_out = split(text.stream, 0.1)
    apart = train_on_stream(text.lexicon, rest, settings, validation=held_out).metrics
    whole = train_on_stream(text.lexicon, text.stream, settings).metrics
    assert whole["perplexity"] == pytest.approx(apart["perplexity"], rel=1e-4)


def test_validation_corpus_is_measured():
    model, metrics = trained(LINES, validation=OTHER)
    scores = logprobs(model, OTHER)
    assert metrics["perplexity"] == pytest.approx(np.exp(-scores.mean()))
    assert metrics["unknown_rate"] == pytest.approx(2 / len(scores))
    with pytest.raises(InputError, match="validation corpus holds no words"):
        trained(LINES, validation=[" "])


def test_frequency_list_equals_its_repeated_text():
    counts, fixed = [1 + number % 5 for number in range(len(LINES))], {"discount": 0.6, "concentration": 1.0}
    listed = trained([{"text": line, "count": count} for line, count in zip(LINES, counts, strict=True)], **fixed)
    repeated = trained(np.repeat(LINES, counts).tolist(), **fixed)
    assert logprobs(listed.model, OTHER) == pytest.approx(logprobs(repeated.model, OTHER), abs=1e-5)


def test_huge_counts_keep_their_proportions():
    model = trained([{"text": "a b", "count": 3e11}, {"text": "a c", "count": 1e11}, {"text": "d"}]).model
    assert np.exp(logprobs(model, ["a b"])) == pytest.approx([1, 0.75, 1], abs=1e-4)
    assert np.isfinite(logprobs(model, ["d a z"])).all()


@pytest.mark.parametrize("inference", ["expected", "gibbs"])
@pytest.mark.parametrize("lines", [["a b"], ["a b", "b c", "a"], ["a b c"] * 1000, ["a <unk> <s> b"], ["</s>"]])
def test_tiny_corpora_give_proper_distributions(lines, inference):
    model, metrics = trained(lines, inference=inference, sweeps=3)
    rebuild(*flatten(model))
    for context in ("", "a", "a b", "z z"):
        assert model.distribution(model.state(model.lexicon.history(context))).sum() == pytest.approx(1, abs=1e-5)
    assert np.isfinite(logprobs(model, ["a z"])).all()
    assert metrics["perplexity"] is None or np.isfinite(metrics["perplexity"])


def test_characters_at_order_twelve():
    model = trained(["the cat sat on the mat"] * 3 + ["thé chat"], "characters", order=12).model
    assert model.matched(model.lexicon.encode(strings_from(["the cat sat on the mat"])))[-1] == 11
    assert logprobs(model, ["the cat sat"]).mean() > logprobs(model, ["tas tac eht"]).mean() + 1


def test_shards_counted_elsewhere_give_the_same_model(monkeypatch):
    corpus, settings, shards = corpus_from(random_lines(2, 2000, 400)), Settings(min_documents=2), []
    whole = train(corpus, settings).model

    def far_away(function, items):
        shards.extend(items)
        return [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(item))) for item in items]

    monkeypatch.setattr(counting, "SHARD_TOKENS", 100)
    apart = train(corpus, settings, map_shards=far_away).model
    assert len(shards) > 8
    for ours, theirs in zip(flatten(apart)[1], flatten(whole)[1], strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_progress_only_rises():
    shares = []
    train(corpus_from(LINES), Settings(inference="gibbs", sweeps=4), lambda _, done: shares.append(done))
    assert shares == sorted(shares) and shares[0] == 0 and 0.5 < shares[-1] <= 1
