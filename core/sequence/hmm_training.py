"""Learning an HMM: by counting when the states are known, and by Baum-Welch when they are hidden."""

from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix, Float64s, Int32s, Int64s
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.parallel import in_parallel
from wordprior.core.sequence.forward_backward import Counts, log_totals, sum_paths
from wordprior.core.sequence.hmm import HiddenMarkovModel
from wordprior.core.sequence.hmm_parameters import Parameters, require_size
from wordprior.core.sequence.tagged import encode, flattened, listed, tag_names, tagged_sentences
from wordprior.core.sequence.trellis import pieces
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.tokenizers import TokenizerName, tokenize
from wordprior.core.text.unicode import gather
from wordprior.core.text.vocabulary import distinct, vocabulary_of
from wordprior.core.training import Progress, Trained, within


class Settings(NamedTuple):
    iterations: int = 100
    tolerance: float = 1e-6
    smoothing: float = 0.01
    restarts: int | None = None
    tokenizer: TokenizerName = "whitespace"
    seed: int = 0


class Observations(NamedTuple):
    symbols: list[str]
    observed: Int32s
    sequences: Int64s


def given_hmm(given: Parameters) -> Trained[HiddenMarkovModel]:
    return _described(given.model(), {"method": "given"})


def count_hmm(corpus: Corpus, given: Parameters, smoothing: float) -> Trained[HiddenMarkovModel]:
    """The tags are the states. A zero in a given matrix stays zero."""
    sentences = tagged_sentences(corpus)
    names = tag_names(sentences)
    states = given.states or names
    if strangers := set(names) - set(states):
        raise InputError(f"The corpus has the tag {min(strangers)!r}, which `states` lacks. Add it, or omit `states`.")
    tagged = encode(sentences, states)
    data = _observations(tagged.words, tagged.tokens, tagged.sentences, given.symbols)
    model = _starting_point(given._replace(states=states), data, None)
    sources = np.concatenate([[0], tagged.tags + 1])
    sources[data.sequences] = 0
    edges, emitted = np.zeros((len(states) + 1, len(states))), np.zeros(model.emissions.shape)
    np.add.at(edges, (sources[:-1], tagged.tags), 1)
    np.add.at(emitted, (tagged.tags, data.observed), 1)
    model = _maximized(model, model, edges, emitted, smoothing)
    return _described(model, {"method": "counting", **_fit(model, data)})


def baum_welch(corpus: Corpus, given: Parameters, settings: Settings, progress: Progress) -> Trained[HiddenMarkovModel]:
    """EM from the given parameters, with random ones for the rest. Of several starts, the likeliest result wins."""
    if given.states is None:
        raise InputError("The corpus has no tags to count. Say how many hidden `states` to learn.")
    data, random = _untagged(corpus, given.symbols, settings.tokenizer), np.random.default_rng(settings.seed)
    cheap_starts = min(8, max(1, 5_000_000 // (len(data.observed) * (len(given.states) + 4) ** 2)))
    starts = (settings.restarts or cheap_starts) if set(given.missing()) - {"symbols"} else 1
    best, finals = None, []
    for start in range(starts):
        reported = within(progress, start / starts, (start + 1) / starts)
        trained = _climb(_starting_point(given, data, random), data, settings, reported)
        finals.append(trained.metrics["log_likelihood"])
        if best is None or finals[-1] > best.metrics["log_likelihood"]:
            best = trained
    assert best is not None
    return _described(best.model, {"method": "baum-welch", **best.metrics, "restarts": finals})


def _described(model: HiddenMarkovModel, metrics: dict[str, Any]) -> Trained[HiddenMarkovModel]:
    return Trained(model, {"states": len(model.states), "symbols": model.symbols.size, **metrics})


def _fit(model: HiddenMarkovModel, data: Observations) -> dict[str, Any]:
    total = _total(log_totals(model.trellis(data.observed, data.sequences)))
    return {"sequences": len(data.sequences) - 1, "observations": len(data.observed), "log_likelihood": total}


def _total(logprobs: Float64s) -> float:
    if np.isinf(logprobs).any():
        raise InputError(
            f"Sequence {np.isinf(logprobs).argmax() + 1} of the corpus is impossible under the given parameters, "
            "whose zeros training keeps. Remove it, or replace a zero that rules it out."
        )
    return float(logprobs.sum())


def _untagged(corpus: Corpus, symbols: list[str] | None, tokenizer: TokenizerName) -> Observations:
    cells, texts = corpus.values("tokens"), corpus.texts()
    if any(cells):
        lists = [listed(text if cell is None else cell) for cell, text in zip(cells, texts.to_list(), strict=True)]
        tokens, sequences = flattened([tokens for tokens in lists if tokens])
    else:
        spans = tokenize(texts, tokenizer)
        tokens, sequences = gather(texts.data, spans.starts, spans.ends), spans.sentences
    if not tokens.size:
        raise InputError("The corpus has no symbols. Upload one sequence to a line, with spaces between its symbols.")
    return _observations(*distinct(tokens), sequences, symbols)


def _observations(found: Strings, tokens: Int32s, sequences: Int64s, symbols: list[str] | None) -> Observations:
    names = found.to_list()
    symbols = symbols or sorted(names)
    ids = vocabulary_of(strings_from(symbols)).ids(names)
    if ids.min() < 0:
        raise InputError(f"The corpus has the symbol {names[ids.argmin()][:80]!r}, which `symbols` lacks. Add it.")
    return Observations(symbols, ids[tokens], sequences)


def _starting_point(given: Parameters, data: Observations, random: np.random.Generator | None) -> HiddenMarkovModel:
    """Fills in what is not given: even transitions and the symbols' frequencies, shaken if there is a generator."""
    states = len(given.states or ())
    require_size(states, len(data.symbols))

    def rows(weights: Float64s, count: int) -> Float64Matrix:
        shape = count, len(weights)
        matrix = weights * (np.ones(shape) if random is None else 0.05 + random.exponential(size=shape))
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))

    frequencies = np.bincount(data.observed, minlength=len(data.symbols)).astype(np.float64) + 1
    return Parameters(
        given.states,
        data.symbols,
        np.full(states, 1 / states) if given.start is None else given.start,
        rows(np.ones(states), states) if given.transitions is None else given.transitions,
        rows(frequencies, states) if given.emissions is None else given.emissions,
    ).model()


def _climb(
    first: HiddenMarkovModel, data: Observations, settings: Settings, progress: Progress
) -> Trained[HiddenMarkovModel]:
    model, converged = first, False
    history: list[float] = []
    while len(history) < settings.iterations and not converged:
        progress("Running Baum-Welch", len(history) / settings.iterations)
        total, edges, emitted = _expected_counts(model, data)
        converged = bool(history) and abs(total - history[-1]) < settings.tolerance * len(data.observed)
        history.append(total)
        model = _maximized(model, first, edges, emitted, settings.smoothing)
    course = {"iterations": len(history), "converged": converged, "log_likelihoods": history}
    return Trained(model, {**_fit(model, data), **course})


def _expected_counts(model: HiddenMarkovModel, data: Observations) -> tuple[float, Float64Matrix, Float64Matrix]:
    """The E step: the log-likelihood, and the counts of edges (the start row first) and of emissions."""
    trellis, states, positions = model.trellis(data.observed, data.sequences), len(model.states), len(data.observed)

    def count(piece: tuple[int, int]) -> tuple[Float64s, Float64s, Float64s]:
        counts = Counts(np.zeros_like(trellis.nodes), trellis.node_at, np.zeros_like(trellis.edges))
        return sum_paths(trellis, *piece, counts), counts.edges, counts.choices

    # Each piece has counts of its own, so it must be large enough to pay for them.
    size = max(positions // 8 + 1, 2_000_000 // (states + 4) ** 2, model.symbols.size)
    logprobs, edges, emitted = zip(*in_parallel(count, pieces(data.sequences, size)), strict=True)
    edge_sums, emitted_sums = (reduce(np.add, parts).reshape(-1, states) for parts in (edges, emitted))
    return _total(np.concatenate(logprobs)), edge_sums, emitted_sums[1:].T


def _maximized(
    model: HiddenMarkovModel, first: HiddenMarkovModel, edges: Float64Matrix, emitted: Float64Matrix, smoothing: float
) -> HiddenMarkovModel:
    """The M step. What was zero at first stays zero, and a state that is never visited keeps its rows."""

    def rows(counts: Float64s, present: Float64s, initial: Float64s) -> Float64s:
        counts = np.where(initial > 0, counts + smoothing, 0)
        totals = counts.sum(axis=-1, keepdims=True)
        return np.asarray(np.divide(counts, totals, out=present.copy(), where=totals > 1e-300))

    return replace(
        model,
        start=rows(edges[0], model.start, first.start),
        transitions=rows(edges[1:], model.transitions, first.transitions),
        emissions=rows(emitted, model.emissions, first.emissions),
    )
