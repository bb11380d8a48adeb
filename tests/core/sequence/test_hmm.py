import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.sequence.forward_backward import log_totals
from wordprior.core.sequence.hmm_parameters import parameters_from
from wordprior.core.sequence.hmm_training import Settings, baum_welch, count_hmm
from wordprior.core.training import silent


def given(states=None, symbols=None, start=None, transitions=None, emissions=None):
    return parameters_from(states, symbols, start, transitions, emissions)


def twins(states, iterations=1):
    """The same random model here and in hmmlearn."""
    random = np.random.default_rng(states)
    peer = CategoricalHMM(states, n_features=5, n_iter=iterations, tol=-np.inf, init_params="")
    peer.startprob_, peer.transmat_ = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    peer.emissionprob_ = random.dirichlet(np.ones(5), states)
    numbers = (rows.tolist() for rows in (peer.startprob_, peer.transmat_, peer.emissionprob_))
    return given(states, list("01234"), *numbers), peer


@pytest.mark.parametrize("states", [1, 2, 13, 70])
def test_answers_match_hmmlearn(states):
    parameters, peer = twins(states)
    model, sequences = parameters.model(), np.array([0, 1, 40, 300])
    observed = np.random.default_rng(0).integers(0, 5, 300, np.int32)
    arguments = observed[:, None], np.diff(sequences)
    assert model.decode(observed, sequences).scores.sum() == pytest.approx(peer.decode(*arguments)[0], rel=1e-12)
    logprobs, posteriors = model.posteriors(observed, sequences)
    assert logprobs.sum() == pytest.approx(peer.score(*arguments), rel=1e-12)
    assert np.abs(posteriors - peer.predict_proba(*arguments)).max() < 1e-10
    assert (model.likeliest_states(observed, sequences)[0].choices == peer.decode(*arguments, "map")[1]).all()


def test_plain_em_matches_hmmlearn():
    parameters, peer = twins(4, iterations=6)
    observed = np.random.default_rng(0).integers(0, 5, (30, 12))
    corpus = corpus_from([" ".join(row) for row in observed.astype(str)])
    model, metrics = baum_welch(corpus, parameters, Settings(6, tolerance=0, smoothing=0), silent)
    peer.fit(observed.reshape(-1, 1), [12] * 30)
    assert metrics["log_likelihoods"] == pytest.approx(list(peer.monitor_.history), rel=1e-12)
    assert np.abs(model.transitions - peer.transmat_).max() < 1e-10
    assert np.abs(model.emissions - peer.emissionprob_).max() < 1e-10
    assert np.abs(model.start - peer.startprob_).max() < 1e-10


def test_random_starts_recover_the_model_that_was_sampled():
    truth = given(2, list("abc"), [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.2, 0], [0.1, 0.1, 0.8]]).model()
    states, symbols = truth.sample(100, 100, seed=1)
    assert not (symbols[states == 0] == 2).any()
    corpus = corpus_from([" ".join(row) for row in np.array(list("abc"))[symbols]])
    model, metrics = baum_welch(corpus, given(2), Settings(restarts=3), silent)
    order = np.argsort(model.emissions[:, 2])
    assert np.abs(model.emissions[order] - truth.emissions).max() < 0.04
    assert np.abs(model.transitions[order][:, order] - truth.transitions).max() < 0.04
    assert metrics["converged"]
    assert metrics["log_likelihood"] == max(metrics["restarts"])
    assert (baum_welch(corpus, given(2), Settings(restarts=3), silent).model.emissions == model.emissions).all()


def test_a_left_to_right_model_keeps_its_zeros():
    transitions = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    parameters = given(start=[1, 0, 0], transitions=transitions.tolist())
    model, _ = baum_welch(corpus_from(["a a b b c", "a b c c"]), parameters, Settings(smoothing=1), silent)
    assert ((model.transitions == 0) == (transitions == 0)).all()
    assert model.start.tolist() == [1, 0, 0]


@pytest.mark.parametrize("smoothing", [0, 0.01])
def test_more_states_than_observations(smoothing):
    model, metrics = baum_welch(corpus_from(["a b c"]), given(10), Settings(smoothing=smoothing), silent)
    model.check()
    assert -3 * np.log(3) < metrics["log_likelihood"] < 1e-9


def test_a_state_far_behind_can_still_be_the_only_explanation():
    model = given(2, ["a", "b"], [0.5, 0.5], [[1, 0], [0, 1]], [[1, 0], [0.1, 0.9]]).model()
    observed, sequences = np.array([0] * 2000 + [1], np.int32), np.array([0, 2001])
    expected = np.log(0.5 * 0.9) + 2000 * np.log(0.1)
    logprobs, posteriors = model.posteriors(observed, sequences)
    assert logprobs == pytest.approx([expected])
    assert log_totals(model.trellis(observed, sequences)) == pytest.approx([expected])
    assert posteriors[:, 1] == pytest.approx(np.ones(2001))


def test_a_million_symbols_do_not_underflow():
    model = given(2, ["a", "b"], [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.25, 0.75]] * 2).model()
    observed, sequences = np.zeros(10**6, np.int32), np.array([0, 10**6])
    assert log_totals(model.trellis(observed, sequences)) == pytest.approx([1e6 * np.log(0.25)])
    assert model.decode(observed, sequences).scores[0] == pytest.approx([1e6 * np.log(0.225) + np.log(0.5 / 0.9)])


def test_counting_gives_relative_frequencies():
    model, _ = count_hmm(corpus_from(["a/X b/Y a/Y", "a/X a/X"]), given(), smoothing=0)
    assert (model.states, model.symbols.words.to_list()) == (["X", "Y"], ["a", "b"])
    assert model.start.tolist() == [1, 0]
    assert model.transitions.tolist() == [[0.5, 0.5], [0, 1]]
    assert model.emissions.tolist() == [[1, 0], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("parameters", "text", "cause"),
    [
        (given(), "a b", "`states`"),
        (given(2), " ", "no symbols"),
        (given(2, ["a"]), "a b", "'b'"),
        (given(1, ["a", "b"], emissions=[[1, 0]]), "a b", "Sequence 1"),
    ],
)
def test_unusable_corpora_are_refused(parameters, text, cause):
    with pytest.raises(InputError, match=cause):
        baum_welch(corpus_from([text]), parameters, Settings(), silent)
