"""The verbs that choose among another system's guesses: `rescore` and `decode-lattice`."""

from typing import Annotated, NotRequired, Self

from pydantic import ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from wordprior.app.schemas.common import DESCRIBED, MAX_BATCH, Body, ModelReply, Reply
from wordprior.app.schemas.language import Context, LanguageRequest

MAX_ARCS = 200_000
MAX_PATH_CHARACTERS = 50_000_000

Score = Annotated[float, Field(ge=-1e12, le=1e12)]
Penalty = Annotated[float, Field(ge=-1e6, le=1e6)]
Node = Annotated[int, Field(ge=0, lt=2**31)]

# Requests hold many of these, and plain dicts are several times cheaper to validate than models.
_STRICT = ConfigDict(**DESCRIBED, extra="forbid", allow_inf_nan=False)


@with_config(_STRICT)
class Alternative(TypedDict):
    text: str
    """Any number of words, or none."""
    score: NotRequired[Score]
    """The other system's score, such as an acoustic logprob. Higher is better, and the default is 0."""


@with_config(_STRICT)
class LatticeArc(Alternative):
    source: Node
    """The node that it leaves."""
    target: Node
    """The node that it enters."""


class WeighingRequest(LanguageRequest):
    lm_weight: Annotated[float, Field(ge=0, le=1e6)] = 1.0
    """total = score + lm_weight × logprob − length_penalty × words − the charge for unknown words."""
    length_penalty: Penalty = 0.0
    """Taken off for each word. A negative one offsets the model's liking for short texts."""
    unknown_penalty: Penalty | None = None
    """Taken off for each unknown word. By default such a word pays, at `lm_weight`, for being spelt out."""


class HypothesisList(Body):
    hypotheses: Annotated[list[Alternative], Field(max_length=100_000)]
    """The guesses at one utterance. Each is scored up to the end of its sentence."""
    context: Context = ""


class RescoreRequest(WeighingRequest):
    lists: Annotated[list[HypothesisList], Field(max_length=100_000)]
    """A batch of n-best lists, with up to a million hypotheses in all."""

    @model_validator(mode="after")
    def _is_one_batch(self) -> Self:
        if sum(len(entry.hypotheses) for entry in self.lists) > MAX_BATCH:
            raise ValueError(f"`lists` may hold {MAX_BATCH:,} hypotheses in all; send fewer at a time")
        return self


class RankedHypothesis(Reply):
    index: int
    """Its place in the list as it was sent."""
    text: str
    """As it was sent."""
    total: float | None
    """What it is ranked by; null if the model finds it impossible."""
    score: float
    """As it was sent."""
    logprob: float | None
    """The model's, unweighted."""
    words: int
    """How many words it has."""
    unknown: int
    """How many of them the model lacks."""


class RankedList(Reply):
    hypotheses: list[RankedHypothesis]
    """Best first."""


class RankedLists(ModelReply):
    results: list[RankedList]
    """An entry for each list."""


Slot = Annotated[list[Alternative], Field(min_length=1, max_length=MAX_ARCS)]


class Lattice(Body):
    slots: Annotated[list[Slot], Field(max_length=MAX_ARCS)] | None = None
    """A confusion network: the alternatives at each position."""
    arcs: Annotated[list[LatticeArc], Field(max_length=MAX_ARCS)] | None = None
    """Or any graph with no cycle. Paths run from the one node that no arc enters to any that none leaves."""
    context: Context = ""

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.slots is None) == (self.arcs is None):
            raise ValueError("give either `slots` or `arcs`")
        return self


class LatticeRequest(WeighingRequest):
    lattices: Annotated[list[Lattice], Field(max_length=10_000)]
    """A batch. Its words, times `beam`, may total up to 4 million with an n-gram model and 200,000 with another."""
    top_k: Annotated[int, Field(ge=1, le=1000)] = 1
    """How many differently worded paths to return. Times the characters of the batch, up to 50 million."""
    beam: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """How many paths to keep at a node, at least `top_k`. By default 64 with an n-gram model and 16 with another."""


class LatticePath(Reply):
    text: str
    """Its words, spaced as a person would."""
    choices: list[int]
    """Which alternative it takes in each slot, or the places of its arcs in `arcs`."""
    total: float
    """What it is ranked by."""
    score: float
    """The sum of its alternatives' scores."""
    logprob: float | None
    """The model's, unweighted, up to the sentence's end."""


class DecodedLattice(Reply):
    paths: list[LatticePath]
    """Best first."""


class DecodedLattices(ModelReply):
    results: list[DecodedLattice]
    """An entry for each lattice."""
