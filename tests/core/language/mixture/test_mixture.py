from dataclasses import replace

import numpy as np
import pytest

from tests.core.language.mixture.texts import documents, stream_of
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError, MalformedModelError
from wordprior.core.language.maxent import training as maxent_training
from wordprior.core.language.maxent.passages import passage_of
from wordprior.core.language.maxent.training import Settings
from wordprior.core.language.mixture.caches import recall
from wordprior.core.language.mixture.gate import Evidence, Gate, fit_gate, gradient
from wordprior.core.language.mixture.interpolation import interpolate, likeliest_weights
from wordprior.core.language.mixture.training import train
from wordprior.core.language.ngram import training as ngram_training
from wordprior.core.language.prediction import probability, state_after
from wordprior.core.language.stream import BEGIN, Stream


def ngram_of(texts, tokenizer="whitespace", **options):
    return ngram_training.train(corpus_from(texts), ngram_training.Settings(), tokenizer=tokenizer, **options).model


@pytest.fixture(scope="module")
def interpolation(mixture):
    other = ngram_of(["the cat verb1 a dog", "a dog barks", "the sea1 barks"])
    return interpolate({"large": mixture, "small": other}, None, [3, 1]).model


@pytest.fixture(params=["maxent", "mixture", "interpolation"])
def model(request):
    return request.getfixturevalue(request.param)


def assert_honest(model, stream, positions):
    """Each token's score is its entry in a distribution that was made without it."""
    logprobs = model.logprobs(stream)
    for position in positions:
        start = stream.documents[np.searchsorted(stream.documents, position, "right") - 1]
        history, word = stream.ids[start:position], stream.ids[position]
        state = model.advance(model.state(history[:-1]), history[-1]) if len(history) else model.state(history)
        distribution = model.distribution(state)
        assert distribution.sum() == pytest.approx(1, abs=1e-5)
        assert distribution[BEGIN] == 0 < np.delete(distribution, BEGIN).min()
        assert np.log(distribution[word]) == pytest.approx(logprobs[position], abs=2e-4)
        assert model.logprobs_after(state, np.array([word, 0, word], np.int32)) == pytest.approx(
            np.log(distribution[[word, 0, word]]), abs=1e-5
        )


def test_distributions_sum_to_one_and_see_only_the_past(model):
    first, second = documents(2)
    stream = stream_of(model, [first, "", "a dog zz zz barks zz zz\nthe cat", second, first])
    assert_honest(model, stream, range(0, len(stream.ids), 2))


def test_the_pruned_top_k_is_that_of_the_whole_distribution(model):
    ids, size, random = stream_of(model, documents(1, seed=2)).ids, model.lexicon.size, np.random.default_rng(0)
    for _ in range(60):
        state = model.state(ids[: random.integers(len(ids))])
        first, last = (0, size) if random.random() < 0.5 else sorted(random.choice(size + 1, 2, replace=False))
        k = min(random.choice([1, 5, 40, size]), last - first)
        distribution = model.distribution(state)
        expected = np.sort(distribution[first:last])[::-1][:k]
        words, logprobs = model.top(state, k, first, last)
        assert np.exp(logprobs) == pytest.approx(expected[expected > 0], rel=1e-9)
        assert np.exp(logprobs) == pytest.approx(distribution[words], rel=1e-9)
        assert len(set(words) & set(range(first, last))) == len(words)


def test_draws_follow_the_distribution(model):
    state, random = model.state(stream_of(model, documents(1, seed=2)).ids[:41]), np.random.default_rng(0)
    distribution = model.distribution(state)
    words, probabilities = map(np.array, zip(*(model.draw(state, random) for _ in range(3000)), strict=True))
    assert probabilities == pytest.approx(distribution[words])
    order = np.argsort(-distribution)
    drawn = np.bincount(words, minlength=len(order))[order].cumsum() / len(words)
    assert abs(drawn - distribution[order].cumsum()).max() < 0.03  # Kolmogorov's bound at 1%


def test_a_document_longer_than_any_cache(mixture):
    assert (mixture.maxent.network.tree.paths[:, 2] > 0).any()
    stream = stream_of(mixture, ["\n".join(documents(230))])
    assert_honest(mixture, stream, [2049, 8191, 8193, 8300, 32767, 32768, 32769, 33000, len(stream.ids) - 1])


def test_nothing_passes_between_documents(model):
    texts = documents(1) * 2 + documents(2, seed=5)
    apart = np.concatenate([model.logprobs(stream_of(model, [text])) for text in texts])
    assert model.logprobs(stream_of(model, texts)) == pytest.approx(apart, abs=1e-5)
    assert len(model.logprobs(stream_of(model, ["", ""]))) == 0


def test_junk_scores_far_worse_than_prose(model):
    junk, prose = (model.logprobs(stream_of(model, [text])).mean() for text in ("zq " * 300, documents(1, seed=7)[0]))
    assert junk < prose - 3


def test_a_stored_model_is_the_same_model(model):
    stream = stream_of(model, documents(1, seed=3))
    assert (rebuild(*flatten(model)).logprobs(stream) == model.logprobs(stream)).all()


def test_a_broken_tree_is_refused(maxent):
    tree = maxent.network.tree
    broken = maxent.network._replace(tree=tree._replace(paths=tree.paths[:, ::-1].copy()))
    with pytest.raises(MalformedModelError, match="paths"):
        rebuild(*flatten(replace(maxent, network=broken)))


def test_the_mixture_beats_each_of_its_models(trained):
    ngram, *members = (each["perplexity"] for each in trained.metrics["components"] if each["perplexity"])
    assert trained.metrics["perplexity"] < min(*members, 0.75 * ngram)


def test_on_a_few_hundred_lines_it_is_no_worse_than_an_ngram_model():
    texts, unseen = documents(8), documents(30, seed=2)
    mixture, ngram = train(corpus_from(texts), Settings("whitespace")).model, ngram_of(texts)
    assert mixture.logprobs(stream_of(mixture, unseen)).sum() > ngram.logprobs(stream_of(ngram, unseen)).sum()


def test_a_model_of_short_documents_gains_from_a_long_context():
    lines, unseen = ("\n".join(documents(count, count, names=30)).split("\n") for count in (40, 3))
    model = train(corpus_from(lines), Settings("whitespace")).model
    apart, together = (model.logprobs(stream_of(model, texts)).sum() for texts in (unseen, ["\n".join(unseen)]))
    assert together > 0.99 * apart


@pytest.mark.parametrize("trainer", [train, maxent_training.train])
@pytest.mark.parametrize(
    ("texts", "tokenizer"),
    [
        (["a"], "words"),
        (["a b", "b c", "c"], "words"),
        (["The same again."] * 1000, "words"),
        (["a <unk> <s> b", "<s> </s>"], "whitespace"),
        (["北京的天气", "天气很好"], "characters"),
        ([{"text": "a b", "count": 30}, {"text": "a c", "count": 1}], "words"),
    ],
)
def test_odd_corpora(trainer, texts, tokenizer):
    model = trainer(corpus_from(texts), Settings(tokenizer)).model
    assert_honest(rebuild(*flatten(model)), stream_of(model, ["a b z a 天气 a"]), range(5))


def test_the_same_seed_gives_the_same_model():
    corpus = corpus_from(documents(20))
    first, again, other = (train(corpus, Settings("whitespace", seed=seed)).model for seed in (1, 1, 2))
    stream = stream_of(first, documents(1, seed=4))
    assert (first.logprobs(stream) == again.logprobs(stream)).all()
    assert (first.logprobs(stream) != other.logprobs(stream)).any()


@pytest.mark.parametrize("min_documents", [1, 3])
def test_min_documents_holds_in_every_component(min_documents):
    secret = "my password is hunter2\n" + "the sea1 moon2 farm3 city4\n" * 200
    model = train(corpus_from([secret, *documents(60)]), Settings("whitespace", min_documents=min_documents)).model
    [word, private] = model.lexicon.vocabulary.ids(["farm3", "hunter2"])
    cued, plain = (
        model.blend(state_after(model, context), np.array([word], np.int32)).probabilities[:3, 0]
        for context in ("the sea1 moon2", "the sea2 moon3")
    )
    assert (private < 0 and (cued < 2 * plain).all() and cued.max() < 0.1) if min_documents > 1 else cued.min() > 0.5
    assert model.logprobs(stream_of(model, ["zq " * 50])).mean() < -7


def test_caches_by_hand():
    found = recall(passage_of(Stream(np.array([5, 6, 0, 5, 7, 5, 6], np.int32), np.array([0, 7]))))
    decay, (far, near) = 0.985, (1 / 105, 1 / 102)
    assert found.probabilities[-1, 0] == pytest.approx(decay**4 / sum(decay**age for age in (0, 1, 2, 4, 5)))
    assert found.probabilities[-1, 2] == pytest.approx(far / (far + near))
    assert found.totals[-1, 3] == 0


def test_the_gates_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    gate = Gate(*(random.normal(size=shape) for shape in ((4, 5), 5, (3, 5), 3)))
    evidence = Evidence(random.normal(size=(9, 4)), random.random((9, 3)) < [1, 1, 0.5], random.random((9, 3)))
    for name, slope in gradient(gate, evidence)._asdict().items():
        step = 1e-6 * random.normal(size=slope.shape)
        up, down = (gate._replace(**{name: getattr(gate, name) + sign * step}).mix(evidence) for sign in (1, -1))
        assert np.log(up / down).mean() / 2 == pytest.approx((slope * step).sum(), rel=1e-4)


def test_the_gate_learns_whom_to_trust():
    signs = np.random.default_rng(0).normal(10, 3, (10_000, 1)).astype(np.float32)
    evidence = Evidence(signs, np.ones((10_000, 2), bool), np.where(signs > 10, [0.9, 0.1], [0.1, 0.9]))
    assert fit_gate(evidence, np.array([0.5, 0.5]), 0).mix(evidence).mean() > 0.8


def test_fitted_weights_are_the_likeliest():
    probabilities = np.random.default_rng(0).random((2, 500)) ** [[1], [1.3]]
    best = max(np.linspace(0, 1, 1001), key=lambda weight: np.log([weight, 1 - weight] @ probabilities).sum())
    assert likeliest_weights(np.log(probabilities))[0] == pytest.approx(best, abs=2e-3)


def test_each_component_spreads_its_unknown_mass_over_the_words_that_it_lacks():
    first, second = ngram_of(["a b"]), ngram_of(["a c d"])
    both = interpolate({"first": first, "second": second}, None, [1, 3]).model
    [unknown], [known], [mixed] = (np.exp(probability(model, "a", ["c"])[0]) for model in (first, second, both))
    assert mixed == pytest.approx(0.25 * unknown / 3 + 0.75 * known)


def test_components_in_lower_case_keep_their_capitals():
    models = {name: ngram_of([f"to {name} now"], lowercase=True) for name in ("Paris", "Oslo")}
    lexicon = interpolate(models, corpus_from(["to oslo"])).model.lexicon
    assert lexicon.forms.to_list()[3:] == ["now", "Oslo", "Paris", "to"]


def test_unfit_components_are_refused(mixture):
    with pytest.raises(InputError, match="'other' has words"):
        interpolate({"one": mixture, "other": ngram_of(["a"], "words")}, None, [1, 1])
    with pytest.raises(InputError, match="'other' is not a language model"):
        interpolate({"one": mixture, "other": object()}, None, [1, 1])
