"""Decoding, likelihood and sampling with a hidden Markov model."""

from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from starlette.responses import Response

from wordprior.app.http.json import json_response, new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.hmm import (
    MAX_ITEMS,
    MAX_PATHS,
    MAX_SAMPLED_BYTES,
    MAX_STEPS,
    Decoded,
    DecodeReply,
    DecodeRequest,
    HmmParameters,
    Likelihood,
    LikelihoodReply,
    LikelihoodRequest,
    SampleReply,
    SampleRequest,
    SequencesRequest,
    StatePath,
)
from wordprior.core.arrays import Int32s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.sequence.forward_backward import log_totals
from wordprior.core.sequence.hmm import HiddenMarkovModel
from wordprior.core.sequence.tagged import flattened, named

router = new_router("Hidden Markov models")

_WEEKEND = {"sequences": [["walk", "shop", "clean"]]}


def require_at_most(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{what} come to {amount:,}, and the limit is {limit:,}. Ask for less in one request.")


def _is_quick(model: HiddenMarkovModel, request: SequencesRequest) -> bool:
    steps = sum(map(len, request.sequences)) * len(model.states) ** 2 * getattr(request, "top_k", 1)
    return steps < 100_000 and model.emissions.size < 100_000


def _observed(model: HiddenMarkovModel, request: SequencesRequest, per_symbol: int) -> tuple[Int32s, Int64s]:
    count = sum(map(len, request.sequences))
    require_at_most(max(count, len(request.sequences)) * per_symbol, MAX_ITEMS, "The states or numbers in the reply")
    require_at_most(count * len(model.states) ** 2, MAX_STEPS, "The symbols times the square of the model's states")
    symbols, offsets = flattened(request.sequences)
    return model.encode(symbols), offsets


def _reason(symbols: list[str], ids: Int32s) -> str:
    if ids.min() >= 0:
        return "Every path through this sequence has probability 0."
    return f"The symbol {symbols[ids.argmin()][:80]!r} at position {ids.argmin()} is not one of the model's symbols."


@verb(router, "decode", example=("weather", _WEEKEND), quick=_is_quick)
def decode(served: Served[HiddenMarkovModel], request: DecodeRequest) -> DecodeReply:
    """Find the hidden states behind sequences of symbols.

    A sequence that is impossible, or holds an unknown symbol, gets nulls and a `reason`; the others are unharmed.
    """
    model = served.model
    require_at_most(len(request.sequences) * request.top_k, MAX_PATHS, "The paths in the reply")
    observed, offsets = _observed(model, request, request.top_k)
    if request.method == "viterbi":
        paths = model.decode(observed, offsets, request.top_k)
        possible = paths.scores[:, 0] > -np.inf
    else:
        paths, possible = model.likeliest_states(observed, offsets)
    ranks = [named(model.states, choices, offsets) for choices in paths.choices]
    results: list[Decoded] = [
        {"states": states, "logprob": logprob}
        for states, logprob in zip(ranks[0], paths.scores[:, 0].tolist(), strict=True)
    ]
    if request.top_k > 1:
        for result, scores, *ranked in zip(results, paths.scores.tolist(), *ranks, strict=True):
            pairs = zip(ranked, scores, strict=True)
            result["paths"] = [StatePath(states=states, logprob=score) for states, score in pairs if score > -np.inf]
    for at in np.flatnonzero(~possible):
        results[at]["states"] = None
        results[at]["reason"] = _reason(request.sequences[at], observed[offsets[at] : offsets[at + 1]])
    return DecodeReply(**stamp(served), results=results)


@verb(router, "likelihood", example=("weather", _WEEKEND | {"posteriors": True}), quick=_is_quick)
def likelihood(served: Served[HiddenMarkovModel], request: LikelihoodRequest) -> LikelihoodReply:
    """Score sequences of symbols, summing over all paths.

    A sequence that is impossible, or holds an unknown symbol, gets nulls and a `reason`; the others are unharmed.
    """
    model = served.model
    observed, offsets = _observed(model, request, len(model.states) if request.posteriors else 1)
    reply = LikelihoodReply(model=served.name, version=served.version, results=[])
    rows: Any  # an array, which is encoded as the lists that the schema promises
    if request.posteriors:
        logprobs, rows = model.posteriors(observed, offsets)
        reply["states"] = model.states
        reply["results"] = [
            Likelihood(logprob=logprob, posteriors=rows[start:end] if logprob > -np.inf else None)
            for logprob, (start, end) in zip(logprobs.tolist(), pairwise(offsets.tolist()), strict=True)
        ]
    else:
        logprobs = log_totals(model.trellis(observed, offsets))
        reply["results"] = [{"logprob": logprob} for logprob in logprobs.tolist()]
    for at in np.flatnonzero(np.isinf(logprobs)):
        reply["results"][at]["reason"] = _reason(request.sequences[at], observed[offsets[at] : offsets[at + 1]])
    return reply


@verb(router, "sample", example=("weather", {"length": 7, "seed": 1}))
def sample(served: Served[HiddenMarkovModel], request: SampleRequest) -> SampleReply:
    """Draw sequences of states and symbols from the model."""
    model = served.model
    require_at_most(request.count * request.length, MAX_ITEMS, "The symbols asked for")
    states, symbols = model.sample(request.count, request.length, request.seed)
    written = int(np.diff(model.symbols.words.offsets)[symbols].sum())
    require_at_most(written, MAX_SAMPLED_BYTES, "The bytes of the symbols drawn")
    offsets = np.arange(request.count + 1) * request.length
    drawn, ids = np.unique(symbols.ravel(), return_inverse=True)
    paths, emitted = named(model.states, states.ravel(), offsets), named(model.symbols.words.pick(drawn), ids, offsets)
    pairs = zip(paths, emitted, strict=True)
    return SampleReply(**stamp(served), results=[{"states": path, "symbols": seen} for path, seen in pairs])


@router.get("/models/{name}/parameters", response_model=HmmParameters, responses=MODEL_ERRORS)
def get_parameters(served: Annotated[Served[HiddenMarkovModel], served_model(HiddenMarkovModel)]) -> Response:
    """Read a hidden Markov model's states, symbols and probabilities."""
    model = served.model
    names = {"states": model.states, "symbols": model.symbols.words.to_list()}
    numbers = {name: np.ascontiguousarray(getattr(model, name)) for name in ("start", "transitions", "emissions")}
    return json_response(names | numbers)
