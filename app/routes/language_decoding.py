"""Choosing among another system's guesses, with any language model."""

import math
from itertools import chain
from typing import Any

import numpy as np
import orjson

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import new_router
from wordprior.app.routes.language import is_quick, model_for
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.language_decoding import (
    MAX_ARCS,
    MAX_PATH_CHARACTERS,
    DecodedLattice,
    DecodedLattices,
    Lattice,
    LatticePath,
    LatticeRequest,
    RankedList,
    RankedLists,
    RescoreRequest,
    WeighingRequest,
)
from wordprior.core.arrays import offsets_of
from wordprior.core.language import lattice, rescoring
from wordprior.core.language.model import AnyModel
from wordprior.core.text.json_rows import json_rows
from wordprior.core.text.strings import strings_from

router = new_router("Language models")

_QUICK_BEAM, _SLOW_BEAM = 64, 16
_QUICK_STEPS, _SLOW_STEPS = 4_000_000, 200_000

_HYPOTHESES = [{"text": "the value is read turned", "score": -4.1}, {"text": "the value is returned", "score": -4.6}]
_SLOTS = [[{"text": "the"}], [{"text": "glass", "score": -0.5}, {"text": "class", "score": -0.9}], [{"text": "body"}]]


def _weights(request: WeighingRequest) -> rescoring.Weights:
    return rescoring.Weights(request.lm_weight, request.length_penalty, request.unknown_penalty)


@verb(router, "rescore", example=("python", {"lists": [{"hypotheses": _HYPOTHESES}]}), quick=is_quick)
def rescore(served: Served[AnyModel], request: RescoreRequest) -> RankedLists:
    """Rerank n-best lists.

    Adds the model's opinion to the scores of a speech recognizer or translator, and sorts each list.
    """
    contexts, sizes = [entry.context for entry in request.lists], [len(entry.hypotheses) for entry in request.lists]
    hypotheses = list(chain.from_iterable(entry.hypotheses for entry in request.lists))
    texts = [hypothesis["text"] for hypothesis in hypotheses]
    scores = np.array([hypothesis.get("score", 0.0) for hypothesis in hypotheses])
    model = model_for(served, request)
    rescored = rescoring.rescore(model, contexts, sizes, strings_from(texts), scores, _weights(request))
    bounds = offsets_of(sizes)
    firsts = bounds[:-1].repeat(sizes)
    order = np.lexsort((-rescored.total, firsts))
    columns = {
        "index": order - firsts,
        "text": [texts[place] for place in order.tolist()],
        "total": rescored.total[order],
        "score": scores[order],
    }
    columns |= {name: getattr(rescored, name)[order] for name in ("logprob", "words", "unknown")}
    ranked: list[Any] = list(map(orjson.Fragment, json_rows(columns, bounds)))
    return RankedLists(**stamp(served), results=[RankedList(hypotheses=hypotheses) for hypotheses in ranked])


@verb(router, "decode-lattice", example=("python", {"lattices": [{"slots": _SLOTS}], "top_k": 2}))
def decode_lattice(served: Served[AnyModel], request: LatticeRequest) -> DecodedLattices:
    """Find the best paths through lattices.

    Takes graphs or confusion networks of scored alternatives, such as speech, OCR or pinyin input gives.
    """
    model, graphs = model_for(served, request), [_arcs(entry) for entry in request.lattices]
    usual_beam, most_steps = (_SLOW_BEAM, _SLOW_STEPS) if model.reach is None else (_QUICK_BEAM, _QUICK_STEPS)
    beam = max(request.beam or usual_beam, request.top_k)
    every_arc = [arc for arcs, _ in graphs for arc in arcs]
    if sum(len(arc.text) for arc in every_arc) * request.top_k > MAX_PATH_CHARACTERS:
        raise TooLargeError(f"The lattices' characters times `top_k` may be up to {MAX_PATH_CHARACTERS:,}. Send fewer.")
    words = lattice.count_words(model.lexicon, every_arc)
    if words > MAX_ARCS or words * beam > most_steps:
        raise TooLargeError(
            f"The lattices have {words:,} words and a beam of {beam}. The limits are {MAX_ARCS:,} words, and "
            f"{most_steps:,} for words times beam with this model. Send fewer at a time, or lower `beam`."
        )

    def decoded(found: list[lattice.Path], arcs: list[lattice.Arc], choices: list[int]) -> DecodedLattice:
        paths = [
            LatticePath(
                text=path.text,
                choices=[choices[arc] for arc in path.arcs],
                total=path.total,
                score=math.fsum(arcs[arc].score for arc in path.arcs),
                logprob=path.logprob,
            )
            for path in found
        ]
        return DecodedLattice(paths=paths)

    lattices = [(entry.context, arcs) for entry, (arcs, _) in zip(request.lattices, graphs, strict=True)]
    best = lattice.decode_lattices(model, lattices, _weights(request), request.top_k, beam)
    results = [decoded(found, *graph) for found, graph in zip(best, graphs, strict=True)]
    return DecodedLattices(**stamp(served), results=results)


def _arcs(entry: Lattice) -> tuple[list[lattice.Arc], list[int]]:
    """Either shape as arcs, and each one's place in its slot or among the arcs."""
    if entry.slots is None:
        arcs = [
            lattice.Arc(arc["source"], arc["target"], arc["text"], arc.get("score", 0.0)) for arc in entry.arcs or []
        ]
        return arcs, list(range(len(arcs)))
    arcs = [
        lattice.Arc(position, position + 1, alternative["text"], alternative.get("score", 0.0))
        for position, slot in enumerate(entry.slots)
        for alternative in slot
    ]
    return arcs, [choice for slot in entry.slots for choice in range(len(slot))]
