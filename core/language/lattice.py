"""The best paths through a graph of scored alternatives, under a language model."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float64Matrix
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import phrase_logprobs, read_phrases, state_after
from wordprior.core.language.rescoring import Weights
from wordprior.core.language.stream import END, SPECIALS, UNKNOWN
from wordprior.core.language.writing import writer_after
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize


class Arc(NamedTuple):
    source: int
    target: int
    text: str
    """Any number of words, or none."""
    score: float


class Path(NamedTuple):
    text: str
    arcs: list[int]
    total: float
    logprob: float


class _Hypothesis(NamedTuple):
    """A path from the start to some node."""

    total: float
    logprob: float
    wording: int
    """Equal for paths that say the same words."""
    recent: tuple[int, ...]
    """The words that the model can still see. Paths that agree on them have the same future."""
    arc: int
    previous: "_Hypothesis | None"


class _Offers(NamedTuple):
    """Every hypothesis at one node (the rows), extended by one arc or by parallel ones (the columns)."""

    hypotheses: list[_Hypothesis]
    states: list[Any]
    arcs: list[int]
    totals: Float64Matrix
    logprobs: Float64Matrix


def decode_lattice(model: AnyModel, context: str, arcs: list[Arc], weights: Weights, k: int, beam: int) -> list[Path]:
    """The k best wordings from the node that no arc enters to any that none leaves, where the sentence ends.

    Paths that the model cannot tell apart are merged, so the search is exact until a node has over `beam` others.
    """
    search = _Search(model, arcs, weights, k)
    leaving: dict[int, list[int]] = defaultdict(list)
    for number, arc in enumerate(arcs):
        leaving[arc.source].append(number)
    nodes = _forward_order(arcs)
    offers: dict[int, list[_Offers]] = defaultdict(list)
    hypotheses, states = [_Hypothesis(0.0, 0.0, 0, (), -1, None)], [state_after(model, context)]
    ended: list[_Hypothesis] = []
    for node in nodes:
        if node != nodes[0]:
            hypotheses, states = search.select(offers.pop(node, []), max(beam, k))
        if node not in leaving:
            ended += search.end_sentence(hypotheses, states)
        elif hypotheses:
            for target, offer in search.extend(hypotheses, states, leaving[node]):
                offers[target].append(offer)
    best: dict[int, _Hypothesis] = {}
    for hypothesis in sorted(ended, key=lambda hypothesis: -hypothesis.total):
        best.setdefault(hypothesis.wording, hypothesis)
    return [_path(model, arcs, hypothesis) for hypothesis in list(best.values())[:k]]


def count_words(lexicon: Lexicon, arcs: list[Arc]) -> int:
    """How many steps the search takes for each path that it keeps. An arc with no word is still one."""
    spans = tokenize(strings_from([arc.text for arc in arcs]), lexicon.tokenizer)
    return int(np.maximum(np.diff(spans.text_tokens), 1).sum())


def _forward_order(arcs: list[Arc]) -> list[int]:
    graph: TopologicalSorter[int] = TopologicalSorter()
    for arc in arcs:
        graph.add(arc.target, arc.source)
    try:
        nodes = list(graph.static_order())
    except CycleError as error:
        raise InputError(f"The lattice has a cycle through node {error.args[1][0]}. Remove an arc of it.") from error
    starts = sorted(set(nodes) - {arc.target for arc in arcs})
    if len(starts) > 1:
        raise InputError(f"No arc enters node {starts[0]} or node {starts[1]}. A lattice has one start; join them.")
    return nodes or [0]


class _Search:
    def __init__(self, model: AnyModel, arcs: list[Arc], weights: Weights, k: int) -> None:
        self.model, self.arcs, self.lm_weight, self.k = model, arcs, weights.lm_weight, k
        self.phrases, unknown, spelling = read_phrases(model.lexicon, [arc.text for arc in arcs])
        words = np.array([len(phrase) - phrase.count(END) for phrase in self.phrases], np.int64)
        self.gains = np.array([arc.score for arc in arcs]) - weights.penalties(words, unknown, spelling)
        self.wordings: dict[Hashable, int] = {}

    def extend(
        self, hypotheses: list[_Hypothesis], states: list[Any], arcs: list[int]
    ) -> Iterator[tuple[int, _Offers]]:
        """The offers that these arcs make to each of their targets."""
        phrases = [self.phrases[arc] for arc in arcs]
        distinct = {id(state): state for state in states}
        rows = {key: phrase_logprobs(self.model, state, phrases) for key, state in distinct.items()}
        logprobs = np.array([rows[id(state)] for state in states])
        totals = np.array([[hypothesis.total] for hypothesis in hypotheses]) + self.gains[arcs]
        totals += self.lm_weight * logprobs if self.lm_weight else 0.0
        columns: dict[int, list[int]] = defaultdict(list)
        for column, arc in enumerate(arcs):
            columns[self.arcs[arc].target].append(column)
        for target, own in columns.items():
            yield (
                target,
                _Offers(hypotheses, states, [arcs[column] for column in own], totals[:, own], logprobs[:, own]),
            )

    def select(self, offers: list[_Offers], beam: int) -> tuple[list[_Hypothesis], list[Any]]:
        """The best offers to a node, with their states: each wording once, and k of those with the same future."""
        kept: dict[int, _Hypothesis] = {}
        states: dict[Hashable, Any] = {}
        sharing: Counter[Hashable] = Counter()
        reach = self.model.reach
        for offer, row, column, total in _best_first(offers):
            previous, arc = offer.hypotheses[row], offer.arcs[column]
            recent = (*previous.recent, *self.phrases[arc])[-reach:] if reach else ()
            if reach is not None and sharing[recent] == self.k:
                continue
            wording = self._wording(previous.wording, arc)
            if wording in kept:
                continue
            future = wording if reach is None else recent
            sharing[future] += 1
            if future not in states:
                states[future] = reduce(self.model.advance, self.phrases[arc], offer.states[row])
            logprob = previous.logprob + float(offer.logprobs[row, column])
            kept[wording] = _Hypothesis(total, logprob, wording, recent, arc, previous)
            if len(kept) == beam:
                break
        return list(kept.values()), [states[key if reach is None else best.recent] for key, best in kept.items()]

    def end_sentence(self, hypotheses: list[_Hypothesis], states: list[Any]) -> Iterator[_Hypothesis]:
        for hypothesis, state in zip(hypotheses, states, strict=True):
            last = next((self.phrases[arc][-1] for arc in _arcs_back(hypothesis) if self.phrases[arc]), None)
            logprob = 0.0 if last == END else float(phrase_logprobs(self.model, state, [[END]])[0])
            total = hypothesis.total + (self.lm_weight * logprob if self.lm_weight else 0.0)
            if total > -np.inf:
                yield hypothesis._replace(total=total, logprob=hypothesis.logprob + logprob)

    def _wording(self, wording: int, arc: int) -> int:
        for word in self.phrases[arc]:
            step = (wording, self.arcs[arc].text if word == UNKNOWN else word)
            wording = self.wordings.setdefault(step, len(self.wordings) + 1)
        return wording


def _best_first(offers: list[_Offers]) -> Iterator[tuple[_Offers, int, int, float]]:
    """Each possible extension, as its offer, row, column and total."""
    if not offers:
        return
    totals = np.concatenate([offer.totals.ravel() for offer in offers])
    edges = [0, *accumulate(offer.totals.size for offer in offers)]
    for place in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals > -np.inf)].tolist():
        number = bisect_right(edges, place) - 1
        row, column = divmod(place - edges[number], len(offers[number].arcs))
        yield offers[number], row, column, totals.item(place)


def _arcs_back(hypothesis: _Hypothesis) -> Iterator[int]:
    while hypothesis.previous is not None:
        yield hypothesis.arc
        hypothesis = hypothesis.previous


def _path(model: AnyModel, arcs: list[Arc], hypothesis: _Hypothesis) -> Path:
    numbers = list(_arcs_back(hypothesis))[::-1]
    writer, pieces = writer_after(model.lexicon, ""), []
    for number in numbers:
        text = arcs[number].text
        pieces.append(writer.piece(END) if text == SPECIALS[END] else writer.spaced(text))
        writer = writer.after(pieces[-1], UNKNOWN)
    return Path("".join(pieces), numbers, hypothesis.total, hypothesis.logprob)
