"""The best paths through a graph of scored alternatives, under a language model."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import count, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.errors import InputError
from wordprior.core.language.lattice_steps import steps_for
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import read_phrases
from wordprior.core.language.rescoring import Weights
from wordprior.core.language.stream import END, SPECIALS, UNKNOWN
from wordprior.core.language.writing import writer_after
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize

_TOTAL = itemgetter(0)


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


class _Trail(NamedTuple):
    """A path from the start to some node."""

    total: float
    logprob: float
    wording: int
    """Equal for paths that say the same words."""
    arc: int
    previous: "_Trail | None"


class _Offer(NamedTuple):
    """Every path to one node, with its state, extended by each arc that leaves it. The lists run row by row."""

    trails: list[_Trail]
    states: list[Any]
    arcs: list[int]
    logprobs: list[float]
    futures: list[int] | None


_Candidate = tuple[float, int, _Offer]
"""A total, and a place in an offer."""


def decode_lattice(model: AnyModel, context: str, arcs: list[Arc], weights: Weights, k: int, beam: int) -> list[Path]:
    """The k best wordings from the node that no arc enters to any that none leaves, where the sentence ends.

    Paths that the model cannot tell apart are merged, so the search is exact until a node has over `beam` others.
    """
    search, nodes = _Search(model, arcs, weights, k), _forward_order(arcs)
    leaving: dict[int, list[int]] = defaultdict(list)
    for number, arc in enumerate(arcs):
        leaving[arc.source].append(number)
    candidates: dict[int, list[_Candidate]] = defaultdict(list)
    trails, states = [_Trail(0.0, 0.0, 0, -1, None)], [search.steps.start(context)]
    ended: list[_Trail] = []
    for node in nodes:
        if node != nodes[0]:
            trails, states = search.select(candidates.pop(node, []), max(beam, k))
        if trails and node in leaving:
            search.extend(trails, states, leaving[node], candidates)
        elif trails:
            ended += search.end_sentence(trails, states)
    best: dict[int, _Trail] = {}
    for trail in sorted(ended, key=_TOTAL, reverse=True):
        best.setdefault(trail.wording, trail)
    return [_path(model, arcs, trail) for trail in list(best.values())[:k]]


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
        self.arcs, self.lm_weight, self.k = arcs, weights.lm_weight, k
        self.phrases, unknown, spelling = read_phrases(model.lexicon, [arc.text for arc in arcs])
        words = np.array([len(phrase) - phrase.count(END) for phrase in self.phrases], np.int64)
        self.gains = np.array([arc.score for arc in arcs]) - weights.penalties(words, unknown, spelling)
        self.steps = steps_for(model, [*self.phrases, [END]])
        self.wordings: dict[Hashable, int] = {}

    def extend(
        self, trails: list[_Trail], states: list[Any], arcs: list[int], candidates: dict[int, list[_Candidate]]
    ) -> None:
        """Adds to the candidates at the arcs' targets."""
        logprobs, futures = self.steps.weigh(states, arcs)
        totals = np.add.outer([trail.total for trail in trails], self.gains[arcs])
        if self.lm_weight:
            totals += self.lm_weight * logprobs
        offer = _Offer(trails, states, arcs, logprobs.ravel().tolist(), futures)
        for column, (arc, values) in enumerate(zip(arcs, totals.T.tolist(), strict=True)):
            candidates[self.arcs[arc].target] += zip(values, count(column, len(arcs)), repeat(offer))

    def select(self, candidates: list[_Candidate], beam: int) -> tuple[list[_Trail], list[Any]]:
        """The best paths to a node, with their states: each wording once, and k of those with the same future."""
        kept: dict[int, _Trail] = {}
        states, sharing = [], defaultdict[int, int](int)
        for total, place, offer in sorted(candidates, key=_TOTAL, reverse=True):
            if offer.futures and sharing[offer.futures[place]] == self.k:
                continue
            if len(kept) == beam or not total > -math.inf:
                break
            row, column = divmod(place, len(offer.arcs))
            previous, arc = offer.trails[row], offer.arcs[column]
            if (wording := self._wording(previous.wording, arc)) not in kept:
                kept[wording] = _Trail(total, previous.logprob + offer.logprobs[place], wording, arc, previous)
                states.append(self.steps.advance(offer.states[row], arc))
                if offer.futures:
                    sharing[offer.futures[place]] += 1
        return list(kept.values()), states

    def end_sentence(self, trails: list[_Trail], states: list[Any]) -> Iterator[_Trail]:
        endings = self.steps.weigh(states, [len(self.arcs)])[0].ravel().tolist()
        for trail, ending in zip(trails, endings, strict=True):
            last = next((self.phrases[arc][-1] for arc in _arcs_back(trail) if self.phrases[arc]), None)
            logprob = 0.0 if last == END else ending
            total = trail.total + (self.lm_weight * logprob if self.lm_weight else 0.0)
            if total > -math.inf:
                yield trail._replace(total=total, logprob=trail.logprob + logprob)

    def _wording(self, wording: int, arc: int) -> int:
        for word in self.phrases[arc]:
            step = (wording, self.arcs[arc].text if word == UNKNOWN else word)
            wording = self.wordings.setdefault(step, len(self.wordings) + 1)
        return wording


def _arcs_back(trail: _Trail) -> Iterator[int]:
    while trail.previous is not None:
        yield trail.arc
        trail = trail.previous


def _path(model: AnyModel, arcs: list[Arc], trail: _Trail) -> Path:
    numbers = list(_arcs_back(trail))[::-1]
    writer, pieces = writer_after(model.lexicon, ""), []
    for number in numbers:
        text = arcs[number].text
        pieces.append(writer.piece(END) if text == SPECIALS[END] else writer.spaced(text))
        writer = writer.after(pieces[-1], UNKNOWN)
    return Path("".join(pieces), numbers, trail.total, trail.logprob)
