"""Draws from Dirichlet and Pitman-Yor processes."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import Body, Reply, Seed

MAX_DRAWS = 100_000

Count = Annotated[int, Field(ge=1, le=MAX_DRAWS)]
Value = Annotated[str, Field(max_length=100)] | Annotated[int, Field(gt=-(2**63), lt=2**63)] | float


class ProcessRequest(Body):
    concentration: Annotated[float, Field(gt=-1, le=1e9)] = 1.0
    """α, which must be above minus the discount. The higher it is, the more evenly the mass is spread."""
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """d. 0 is the Dirichlet process; more gives the Pitman-Yor process, with a power-law tail."""
    seed: Seed = 0


class StickBreakingRequest(ProcessRequest):
    sticks: Count = 20
    """How many pieces to break off."""


class BrokenSticks(Reply):
    fractions: list[float]
    """V_k ~ Beta(1 − d, α + kd): the share of what was left that each break took."""
    weights: list[float]
    """The pieces, in the order of breaking."""
    remainder: float
    """What is left of the stick. With the weights it sums to 1."""
    expected_weights: list[float]
    """Each piece's mean over all seeds."""


class SeatingRequest(ProcessRequest):
    customers: Count = 100
    """How many to seat."""


class Seating(Reply):
    seating: list[int]
    """Each customer's table. Tables are numbered from 0, in the order of opening."""
    table_sizes: list[int]
    """The customers at each table."""
    tables: int
    """How many tables were opened."""
    expected_tables: float
    """The exact mean of that over all seeds."""
    expected_growth: list[float]
    """The same mean after each customer."""


class GaussianBase(Body):
    type: Literal["gaussian"] = "gaussian"
    """A normal distribution."""
    mean: Annotated[float, Field(ge=-1e100, le=1e100)] = 0.0
    """Its mean."""
    deviation: Annotated[float, Field(gt=0, le=1e100)] = 1.0
    """Its standard deviation."""


class DiscreteBase(Body):
    type: Literal["discrete"] = "discrete"
    """A distribution over listed values."""
    values: Annotated[list[Value], Field(min_length=1, max_length=MAX_DRAWS)]
    """Distinct strings or numbers."""
    weights: Annotated[list[Annotated[float, Field(ge=0, le=1e100)]], Field(max_length=MAX_DRAWS)] | None = None
    """In proportion to their probabilities. By default all are equal."""

    @model_validator(mode="after")
    def _a_distribution(self) -> Self:
        if len(set(self.values)) < len(self.values):
            raise ValueError("`values` must be distinct")
        if self.weights is not None and (len(self.weights) != len(self.values) or not any(self.weights)):
            raise ValueError("`weights` must have a number for each value, and not all 0")
        return self


class DrawRequest(ProcessRequest):
    base: Annotated[GaussianBase | DiscreteBase, Field(discriminator="type")] = GaussianBase()
    """The distribution that the atoms come from, which is also the mean of the process."""
    sticks: Count = 200
    """How many atoms to draw."""
    samples: Annotated[int, Field(ge=0, le=MAX_DRAWS)] = 100
    """How many samples to take from the drawn distribution."""


class DrawnDistribution(Reply):
    atoms: list[str | float]
    """Where the distribution has mass. With a discrete base these are its values, each listed once."""
    weights: list[float]
    """The mass at each atom."""
    remainder: float
    """The mass of the infinitely many further atoms."""
    samples: list[str | float]
    """From the whole distribution: a share of about `remainder` comes from the further atoms."""
