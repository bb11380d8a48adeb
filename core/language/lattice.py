"""The best paths through a graph of scored alternatives, under a language model."""

from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int64s, offsets_of
from wordprior.core.errors import InputError
from wordprior.core.language.lattice_beam import NO_ARC, Labels, Steps, empty_beams, keep_best, runs
from wordprior.core.language.lattice_steps import states_for
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import AnyModel
from wordprior.core.language.prediction import read_phrases
from wordprior.core.language.rescoring import Weights
from wordprior.core.language.stream import END, SPECIALS, UNKNOWN
from wordprior.core.language.writing import Writer, writer_after
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize

_PATHS_AT_ONCE = 2**19
_NO_WORD = -1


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


Lattice = tuple[str, list[Arc]]
"""A context, and the arcs that follow it."""


def decode_lattices(model: AnyModel, lattices: list[Lattice], weights: Weights, k: int, beam: int) -> list[list[Path]]:
    """The k best wordings of each, from the node that no arc enters to any that none leaves, where the sentence ends.

    Paths that the model cannot tell apart are merged, so the search is exact until a node has over `beam` others.
    """
    beam = max(beam, k)
    # Small lattices are searched together, which spares calls, unless a state is more than a few words.
    groups = offsets_of([(len(arcs) + 1) * beam for _, arcs in lattices])[:-1] // _PATHS_AT_ONCE
    firsts = range(len(lattices)) if model.reach is None else np.unique(groups, return_index=True)[1].tolist()
    batches = (lattices[first:last] for first, last in pairwise([*firsts, len(lattices)]))
    return [paths for batch in batches for paths in _Search(model, batch, weights, k, beam).best_paths()]


def decode_lattice(model: AnyModel, context: str, arcs: list[Arc], weights: Weights, k: int, beam: int) -> list[Path]:
    return decode_lattices(model, [(context, arcs)], weights, k, beam)[0]


def count_words(lexicon: Lexicon, arcs: list[Arc]) -> int:
    """How many steps the search takes for each path that it keeps. An arc with no word is still one."""
    spans = tokenize(strings_from([arc.text for arc in arcs]), lexicon.tokenizer)
    return int(np.maximum(np.diff(spans.text_tokens), 1).sum())


class _Graph(NamedTuple):
    """Lattices side by side. After their arcs come closing ones, from where paths end to each one's final node."""

    sources: Int64s
    targets: Int64s
    depths: Int64s
    """For each node, the most arcs on a path to it."""
    bounds: Int64s
    """The offsets of the lattices' nodes: the first of each is its start, and the last is final."""


def _graph_of(lattices: list[Lattice]) -> _Graph:
    sources: list[int] = []
    targets: list[int] = []
    closing: list[tuple[int, int]] = []
    depths: list[int] = []
    bounds = [0]
    for _, arcs in lattices:
        leaving, entering = [arc.source for arc in arcs], [arc.target for arc in arcs]
        layers = _layers(leaving, entering)
        numbers = {node: number for number, node in enumerate(chain.from_iterable(layers), len(depths))}
        depths += [*(depth for depth, layer in enumerate(layers) for _ in layer), len(layers)]
        sources += map(numbers.__getitem__, leaving)
        targets += map(numbers.__getitem__, entering)
        closing += [(numbers[node], len(depths) - 1) for node in numbers.keys() - leaving]
        bounds.append(len(depths))
    ends, finals = zip(*closing, strict=True)
    return _Graph(np.array([*sources, *ends]), np.array([*targets, *finals]), np.array(depths), np.array(bounds))


def _layers(sources: list[int], targets: list[int]) -> list[tuple[int, ...]]:
    graph: TopologicalSorter[int] = TopologicalSorter()
    for source, target in dict.fromkeys(zip(sources, targets, strict=True)):
        graph.add(target, source)
    try:
        graph.prepare()
    except CycleError as error:
        raise InputError(f"The lattice has a cycle through node {error.args[1][0]}. Remove an arc of it.") from error
    layers = []
    while layer := graph.get_ready():
        layers.append(layer)
        graph.done(*layer)
    if layers and len(starts := sorted(layers[0])) > 1:
        raise InputError(f"No arc enters node {starts[0]} or node {starts[1]}. A lattice has one start; join them.")
    return layers or [(0,)]


def _labels(targets: Int64s, phrases: list[list[int]], said: Int64s) -> Labels:
    """Unknown words are told apart by the text that they are in."""
    lengths, words = np.fromiter(map(len, phrases), np.int64), np.fromiter(chain.from_iterable(phrases), np.int64)
    words = np.where(words == UNKNOWN, -2 - np.arange(len(phrases)).repeat(lengths), words)
    return Labels(targets, words[runs(offsets_of(lengths)[said], lengths[said])], offsets_of(lengths[said]))


class _Search:
    """Fills the beams of all nodes of one depth at a time."""

    def __init__(self, model: AnyModel, lattices: list[Lattice], weights: Weights, k: int, beam: int) -> None:
        self.model, self.lattices, self.lm_weight, self.k = model, lattices, weights.lm_weight, k
        self.graph = graph = _graph_of(lattices)
        self.texts = [arc.text for _, arcs in lattices for arc in arcs]
        numbers = {text: number for number, text in enumerate(dict.fromkeys([SPECIALS[END], *self.texts]))}
        said = np.zeros(len(graph.sources), np.int64)  # closing arcs say the first text
        said[: len(self.texts)] = list(map(numbers.__getitem__, self.texts))
        phrases, unknown, spelling = read_phrases(model.lexicon, list(numbers))
        counts = np.array([len(phrase) - phrase.count(END) for phrase in phrases], np.int64)
        self.gains = -weights.penalties(counts, unknown, spelling)[said]
        self.gains[: len(self.texts)] += [arc.score for _, arcs in lattices for arc in arcs]
        self.last_words = np.array([phrase[-1] if phrase else _NO_WORD for phrase in phrases])[said]
        self.labels = _labels(graph.targets, phrases, said)

        widths = np.full(len(graph.depths), beam)
        widths[graph.bounds[:-1]], widths[graph.bounds[1:] - 1] = 1, k
        self.beams = beams = empty_beams(widths)
        self.has_ended = np.zeros(beams.firsts[-1], np.bool_)
        self.memory = states_for(model, [phrases[number] for number in said.tolist()], len(beams.arcs))
        for (context, _), start in zip(lattices, graph.bounds[:-1].tolist(), strict=True):
            beams.counts[start], beams.arcs[beams.firsts[start]] = 1, NO_ARC
            self.memory.start(beams.firsts[start], context)

    def best_paths(self) -> list[list[Path]]:
        sources, targets, depths, bounds = self.graph
        order = np.lexsort((sources, depths[targets]))
        # A fan is the arcs that leave one node for one depth.
        fans = np.flatnonzero(np.diff(sources[order] + len(depths) * depths[targets[order]], prepend=-1, append=-1))
        nodes, reached, sizes = sources[order[fans[:-1]]], depths[targets[order[fans[:-1]]]], np.diff(fans)
        last_needed = np.zeros_like(depths)
        np.maximum.at(last_needed, nodes, reached)
        is_last = last_needed[nodes] == reached
        for first, last in pairwise(np.flatnonzero(np.diff(reached, prepend=-1, append=-1)).tolist()):
            paths = self.beams.paths_at(nodes[first:last])
            fan = np.arange(first, last).repeat(self.beams.counts[nodes[first:last]])
            self._extend(paths.repeat(sizes[fan]), order[runs(fans[fan], sizes[fan])])
            self.memory.forget(paths[is_last[fan]])
        writer, firsts = writer_after(self.model.lexicon, ""), offsets_of([len(arcs) for _, arcs in self.lattices])
        return [
            [self._path(path, first, writer) for path in self.beams.paths_at(final).tolist()]
            for final, first in zip(bounds[1:, None] - 1, firsts[:-1].tolist(), strict=True)
        ]

    def _extend(self, paths: Int64s, arcs: Int64s) -> None:
        logprobs, futures = self.memory.weigh(paths, arcs)
        logprobs[self.has_ended[paths] & (arcs >= len(self.texts))] = 0  # the path itself said `</s>`
        totals = self.beams.totals[paths] + self.gains[arcs]
        if self.lm_weight:
            totals += self.lm_weight * logprobs
        longer = keep_best(self.beams, self.labels, Steps(paths, arcs, totals, logprobs, futures), self.k)
        paths, arcs = self.beams.previous[longer], self.beams.arcs[longer]
        last_words = self.last_words[arcs]
        self.has_ended[longer] = (last_words == END) | ((last_words == _NO_WORD) & self.has_ended[paths])
        self.memory.advance(paths, arcs, longer)

    def _path(self, path: int, first_arc: int, writer: Writer) -> Path:
        arcs, pieces = self.beams.arcs_of(path)[:-1], []
        for arc in arcs:
            text = self.texts[arc]
            pieces.append(writer.piece(END) if text == SPECIALS[END] else writer.spaced(text))
            writer = writer.after(pieces[-1], UNKNOWN)
        numbers = [arc - first_arc for arc in arcs]
        return Path("".join(pieces), numbers, self.beams.totals.item(path), self.beams.logprobs.item(path))
