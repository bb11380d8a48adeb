"""Decoding, likelihood and sampling with a hidden Markov model."""

from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from starlette.responses import Response

from wordprior.app.http.json import json_response, new_router
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.hmm import (
    MAX_ITEMS,
    MAX_PATHS,
    MAX_SAMPLED_BYTES,
    MAX_STEPS,
    MAX_TEXT_BYTES,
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
from wordprior.core.arrays import Bytes, Int32s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.sequence.forward_backward import log_totals
from wordprior.core.sequence.hmm import HiddenMarkovModel
from wordprior.core.sequence.tagged import flattened, named
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import tokenize

router = new_router("Hidden Markov models")

_WEEKEND = {"sequences": [["walk", "shop", "clean"]]}


def require_at_most(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{what} come to {amount:,}, and the limit is {limit:,}. Ask for less in one request.")


class _Batch(NamedTuple):
    """Symbol i is `data[starts[i]:ends[i]]`, and its id is `observed[i]`."""

    data: Bytes
    starts: Int64s
    ends: Int64s
    observed: Int32s
    offsets: Int64s

    def reason(self, sequence: int) -> str:
        """Why it is impossible."""
        first, last = self.offsets[sequence : sequence + 2]
        position = self.observed[first:last].argmin()
        if self.observed[first + position] >= 0:
            return "Every path through this sequence has probability 0."
        symbol = self.data[self.starts[first + position] : self.ends[first + position]].tobytes().decode()
        return f"The symbol {symbol[:80]!r} at position {position} is not one of the model's symbols."


def _is_quick(model: HiddenMarkovModel, request: SequencesRequest) -> bool:
    steps = sum(map(len, request.batch)) * len(model.states) ** 2
    return steps * getattr(request, "top_k", 1) < 100_000 and model.emissions.size < 100_000


def _read(model: HiddenMarkovModel, request: SequencesRequest, per_symbol: int) -> _Batch:
    if request.texts is None:
        symbols, offsets = flattened(request.sequences or [])
        data, starts, ends = symbols.spans
    else:
        texts = strings_from(request.texts)
        require_at_most(len(texts.data), MAX_TEXT_BYTES, "The bytes of `texts`")
        spans = tokenize(texts, model.tokenizer)
        data, starts, ends, offsets = texts.data, spans.starts, spans.ends, spans.text_tokens
    count = len(starts)
    require_at_most(max(count, len(offsets) - 1) * per_symbol, MAX_ITEMS, "The states or numbers in the reply")
    require_at_most(count * len(model.states) ** 2, MAX_STEPS, "The symbols times the square of the model's states")
    return _Batch(data, starts, ends, model.encode(data, starts, ends), offsets)


@verb(router, "decode", example=("weather", _WEEKEND), quick=_is_quick)
def decode(served: Served[HiddenMarkovModel], request: DecodeRequest) -> DecodeReply:
    """Find the hidden states behind sequences of symbols.

    A sequence that is impossible, or holds an unknown symbol, gets nulls and a `reason`; the others are unharmed.
    """
    model = served.model
    require_at_most(len(request.batch) * request.top_k, MAX_PATHS, "The paths in the reply")
    batch = _read(model, request, request.top_k)
    observed, offsets = batch.observed, batch.offsets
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
    for at in np.flatnonzero(~possible).tolist():
        results[at]["states"] = None
        results[at]["reason"] = batch.reason(at)
    return DecodeReply(**stamp(served), results=results)


@verb(router, "likelihood", example=("weather", _WEEKEND | {"posteriors": True}), quick=_is_quick)
def likelihood(served: Served[HiddenMarkovModel], request: LikelihoodRequest) -> LikelihoodReply:
    """Score sequences of symbols, summing over all paths.

    A sequence that is impossible, or holds an unknown symbol, gets nulls and a `reason`; the others are unharmed.
    """
    model = served.model
    batch = _read(model, request, len(model.states) if request.posteriors else 1)
    observed, offsets = batch.observed, batch.offsets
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
    for at in np.flatnonzero(np.isinf(logprobs)).tolist():
        reply["results"][at]["reason"] = batch.reason(at)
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
    reading = {} if model.tokenizer == "whitespace" else {"tokenizer": model.tokenizer}
    return json_response(names | numbers | reading)
