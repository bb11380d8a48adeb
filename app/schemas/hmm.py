"""How a hidden Markov model is given or learnt, and what can be asked of it."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import MAX_BATCH, Body, ModelReply, Name, Options, Reply, Seed, Texts
from wordprior.core.sequence.hmm_parameters import MAX_EMISSIONS, MAX_STATES, Parameters, parameters_from
from wordprior.core.text.tokenizers import TokenizerName

MAX_ITEMS = 20_000_000
"""Symbols, tokens or probabilities in one request or reply."""
MAX_PATHS = 2_000_000
MAX_TEXT_BYTES = 40_000_000
MAX_SAMPLED_BYTES = 500_000_000
MAX_STEPS = 300_000_000_000
"""A request's symbols times the square of the model's states."""

Symbol = Annotated[str, Field(coerce_numbers_to_str=True)]
StateName = Annotated[str, Field(coerce_numbers_to_str=True, max_length=200)]
Rows = Annotated[list[list[float]], Field(max_length=MAX_STATES)]
TopK = Annotated[int, Field(ge=1, le=100)]


class HmmOptions(Options):
    """A hidden Markov model: given by its five parameters, learnt from a corpus, or learnt starting from them."""

    kind: Literal["hmm"]
    corpus: Name | None = None
    """One sequence to a line. If it has tags, they are the states, and training counts them."""
    states: (
        Annotated[int, Field(ge=1, le=MAX_STATES, strict=True)]
        | Annotated[list[StateName], Field(min_length=1, max_length=MAX_STATES)]
        | None
    ) = None
    """The states' names, or how many there are."""
    symbols: Annotated[list[Symbol], Field(min_length=1, max_length=MAX_EMISSIONS)] | None = None
    """What can be observed. By default, the corpus's symbols in sorted order."""
    start: Annotated[list[float], Field(max_length=MAX_STATES)] | None = None
    """The probability of starting in each state."""
    transitions: Rows | None = None
    """For each state, the probability of moving to each state. Training keeps zeros."""
    emissions: Rows | None = None
    """For each state, the probability of each symbol. Training keeps zeros."""
    method: Literal["auto", "baum-welch", "counting"] = "auto"
    """`auto` counts if the corpus has tags, unless `states` is a number or a matrix is given to start from."""
    iterations: Annotated[int, Field(ge=0, le=10_000)] = 100
    """The most steps of Baum-Welch from one start."""
    tolerance: Annotated[float, Field(ge=0, le=1e6)] = 1e-6
    """Stop once a step changes the log-likelihood per symbol by less. 0 runs every iteration."""
    smoothing: Annotated[float, Field(ge=0, le=1e6)] = 0.01
    """Added to every count, except where a given matrix has a zero."""
    restarts: Annotated[int, Field(ge=1, le=100)] | None = None
    """How many random starts to try; the likeliest result is kept. By default 8 for a small job, down to 1."""
    tokenizer: TokenizerName = "whitespace"
    """How an untagged corpus, and a request's `texts`, become symbols. `characters` suits DNA."""

    def parameters(self) -> Parameters:
        return parameters_from(self.states, self.symbols, self.start, self.transitions, self.emissions)

    @model_validator(mode="after")
    def _is_a_model(self) -> Self:
        parameters = self.parameters()
        if self.corpus is None:
            parameters.model()
        return self


class HmmParameters(Reply):
    """Sent back as a model's options, with `"kind": "hmm"`, these make the same model."""

    states: list[str]
    """The states' names."""
    symbols: list[str]
    """What can be observed."""
    start: list[float]
    """The probability of starting in each state."""
    transitions: list[list[float]]
    """For each state, the probability of moving to each state."""
    emissions: list[list[float]]
    """For each state, the probability of each symbol."""
    tokenizer: NotRequired[TokenizerName]
    """Unless it is the default."""


class SequencesRequest(Body):
    sequences: Annotated[list[list[Symbol]], Field(max_length=MAX_BATCH)] | None = None
    """A batch: `results` has an entry for each. Up to 20,000,000 symbols in all. Give this or `texts`."""
    texts: Texts | None = None
    """Each is one sequence, which the model's `tokenizer` cuts into symbols. Long ones are read far quicker so."""

    @property
    def batch(self) -> list[list[str]] | list[str]:
        return self.sequences or self.texts or []

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.sequences is None) == (self.texts is None):
            raise ValueError("give either `sequences` or `texts`")
        return self


class DecodeRequest(SequencesRequest):
    method: Literal["viterbi", "posterior"] = "viterbi"
    """The likeliest path, or the likeliest state at each position, which together may be an impossible path."""
    top_k: TopK = 1
    """Above 1, `paths` lists this many of the likeliest paths. Only with `viterbi`."""

    @model_validator(mode="after")
    def _ranks_paths(self) -> Self:
        if self.method == "posterior" and self.top_k > 1:
            raise ValueError("`top_k` ranks whole paths, so it needs the method `viterbi`")
        return self


class StatePath(Reply):
    states: list[str]
    """A state for each symbol."""
    logprob: float
    """log P(states, symbols)."""


class Decoded(Reply):
    states: list[str] | None
    """A state for each symbol; null if the sequence is impossible."""
    logprob: float | None
    """log P(states, symbols); null if that is impossible."""
    paths: NotRequired[list[StatePath]]
    """With `top_k`: the likeliest paths, best first. There may be fewer than were asked for."""
    reason: NotRequired[str]
    """Why the sequence is impossible."""


class DecodeReply(ModelReply):
    results: list[Decoded]
    """One for each sequence."""


class LikelihoodRequest(SequencesRequest):
    posteriors: bool = False
    """Also give the probability of each state at each position."""


class Likelihood(Reply):
    logprob: float | None
    """log P(symbols), summed over all paths; null if the sequence is impossible."""
    posteriors: NotRequired[list[list[float]] | None]
    """A row for each position, and a column for each state; null if the sequence is impossible."""
    reason: NotRequired[str]
    """Why the sequence is impossible."""


class LikelihoodReply(ModelReply):
    states: NotRequired[list[str]]
    """With `posteriors`: the names of their columns."""
    results: list[Likelihood]
    """One for each sequence."""


class SampleRequest(Body):
    length: Annotated[int, Field(ge=0, le=MAX_ITEMS)] = 10
    """The symbols in each sequence."""
    count: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 1
    """How many sequences. Up to 20,000,000 symbols in all."""
    seed: Seed | None = None
    """The same seed gives the same sequences. Without one, they differ each time."""


class Sample(Reply):
    states: list[str]
    """The hidden path."""
    symbols: list[str]
    """What it emitted."""


class SampleReply(ModelReply):
    results: list[Sample]
    """`count` sequences."""
