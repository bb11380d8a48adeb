"""How an n-gram model is trained, and what it shows of its restaurants."""

from typing import Annotated, Literal

from pydantic import Field

from wordprior.app.schemas.common import ModelReply, Reply
from wordprior.app.schemas.language import LanguageOptions
from wordprior.core.language.ngram.trie import MAX_ORDER

Count = Annotated[int, Field(ge=1, le=10**12)]


class NgramOptions(LanguageOptions):
    """A hierarchical Pitman-Yor language model."""

    kind: Literal["ngram"]
    order: Annotated[int, Field(ge=1, le=MAX_ORDER)] = 5
    """The longest n-gram: a word is predicted from the `order` − 1 before it."""
    inference: Literal["expected", "gibbs"] = "expected"
    """`expected` takes c customers to sit at c^0.3 tables. `gibbs` samples the seating, and is far slower."""
    discount: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Fixes the discount of every order rather than fitting it. 0 is the hierarchical Dirichlet process."""
    concentration: Annotated[float, Field(ge=0, le=1e9)] | None = None
    """Fixes the concentration of every order rather than fitting it."""
    sweeps: Annotated[int, Field(ge=1, le=1000)] = 30
    """With `gibbs`, how many times each token is seated anew. The first third is burn-in; the rest are averaged."""
    min_count: Count | Annotated[list[Count], Field(min_length=1, max_length=MAX_ORDER - 1)] = 1
    """Drop n-grams of two or more words seen fewer times. A list is for bigrams, trigrams and so on."""
    max_bytes: Annotated[int, Field(ge=1, le=2**50)] | None = None
    """Drop the least useful n-grams until the model is no larger than this."""


class Dish(Reply):
    word: str
    """The word w, as the model reads it."""
    customers: float
    """c_uw: its count in the longest contexts, and otherwise its tables in the contexts one word longer."""
    tables: float
    """t_uw."""
    discount: float
    """The d for this many customers."""
    probability: float
    """P(w | u) = (c_uw − d·t_uw) / (θ + c_u) + backoff · P(w | u′)."""


class Restaurant(Reply):
    context: list[str]
    """The words u."""
    customers: float
    """c_u, over all words."""
    tables: float
    """t_u, over all words."""
    discounted: float
    """Σ d·t_uw, over all words."""
    concentration: float
    """θ."""
    backoff: float
    """(θ + discounted) / (θ + c_u): the share that goes to u′, the context less its earliest word."""
    dish_count: int
    """How many different words have customers."""
    dishes: list[Dish]
    """The word asked for, or a page of the words with the most customers."""


class Restaurants(ModelReply):
    base_probability: float
    """What the empty context backs off to: the same for every word."""
    restaurants: list[Restaurant]
    """From the empty context to the longest that the model has seen."""
