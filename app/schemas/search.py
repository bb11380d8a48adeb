"""How an index is trained and searched."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, Self

from pydantic import Discriminator, Field, StrictBool, StrictFloat, StrictInt, Tag, model_validator

from wordprior.app.schemas.common import Body, ModelReply, Name, Options, Reply
from wordprior.core.retrieval.columns import Condition
from wordprior.core.retrieval.rankings import Ranking
from wordprior.core.text.languages import LANGUAGES

MAX_QUERY_CHARACTERS = 100_000
MAX_QUERIES = 100_000
MAX_RANKED = 2_000_000
MAX_DETAILED = 20_000
MAX_DOCUMENT_BYTES = 1 << 28

if TYPE_CHECKING:
    Language = str
else:
    Language = Literal[LANGUAGES]

QueryText = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]
ColumnName = Annotated[str, Field(max_length=1000)]
TopK = Annotated[int, Field(ge=1, le=1000)]
CellValue = str | StrictBool | StrictInt | StrictFloat | None
Bound = Annotated[str, Field(max_length=100)] | StrictInt | StrictFloat


class IndexOptions(Options):
    """A search index of each document's `title` and `text`."""

    kind: Literal["index"]
    corpus: Name
    """The documents to search."""
    language: Language = "english"
    """Picks the stemmer and the stop words. `none` has neither. Case and accents never matter."""
    dimensions: Annotated[int, Field(ge=0, le=1000)] = 100
    """The size of the SVD. 0 skips it, and with it `lsa`, `embed`, `related`, topics and the map."""
    day_first: bool | None = None
    """Whether 3/4/2025 is in April, where its column does not show. Unset, a date filter on that column is refused."""


class Bounds(Body):
    """Numbers, or ISO dates and times. A date with no time stands for its whole day, in UTC."""

    gt: Bound | None = None
    """Above."""
    gte: Bound | None = None
    """At least."""
    lt: Bound | None = None
    """Below."""
    lte: Bound | None = None
    """At most."""


def _form_of(wanted: object) -> str:
    return "bounds" if isinstance(wanted, dict | Bounds) else "values" if isinstance(wanted, list) else "value"


Wanted = Annotated[
    Annotated[CellValue, Tag("value")]
    | Annotated[list[CellValue], Field(max_length=100_000), Tag("values")]
    | Annotated[Bounds, Tag("bounds")],
    Discriminator(_form_of),
]


class HitsRequest(Body):
    top_k: TopK = 10
    """The most hits to return."""
    filter: Annotated[dict[ColumnName, Wanted], Field(max_length=64)] | None = None
    """From a column to a value, a list of values, or bounds. All must hold. Null matches an empty cell."""
    fields: Annotated[list[ColumnName], Field(max_length=1000)] | None = None
    """The columns that each hit's `document` holds: all by default. `[]` leaves `document` out."""

    def conditions(self) -> dict[str, Condition] | None:
        if self.filter is None:
            return None
        return {
            column: wanted.model_dump(exclude_none=True) if isinstance(wanted, Bounds) else wanted
            for column, wanted in self.filter.items()
        }


class SearchOptions(HitsRequest):
    ranking: Ranking = "hybrid"
    """`hybrid` is the most accurate and `bm25` the fastest. `lsa` also finds documents that share no word."""
    offset: Annotated[int, Field(ge=0, le=100_000)] = 0
    """Hits to skip, for paging."""
    operators: bool = True
    """Read `"a phrase"` as required and `-word` as excluded, in a query of up to 32 words."""
    prefix: bool = False
    """Take the last word as unfinished, unless a space or a mark follows it: for search as you type."""
    typos: bool = True
    """Replace a word that the index lacks with the commonest word one edit away."""
    count: bool = False
    """Give `total`, the number of matches."""
    facets: list[ColumnName] = Field([], max_length=32)
    """Columns whose values to count over all the matches."""
    facet_size: Annotated[int, Field(ge=1, le=10_000)] = 10
    """The most values in each facet."""
    highlight: bool = False
    """Give each hit `highlights` and a `snippet`."""
    explain: bool = False
    """Give each hit an `explanation` of its score."""


class SearchRequest(SearchOptions):
    query: QueryText
    """Any text. With no words and a `filter`, even `{}`, it lists the documents that pass."""
    count: bool = True
    """Give `total`, the number of matches."""


class SearchBatchRequest(SearchOptions):
    queries: Annotated[list[QueryText], Field(max_length=MAX_QUERIES)]
    """`results` has an entry for each. Queries × (`offset` + `top_k` + facet values) may be up to 2,000,000,
    and queries × `top_k` up to 20,000 with `highlight` or `explain`."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        most = MAX_RANKED // (self.offset + self.top_k + len(self.facets) * self.facet_size)
        if self.highlight or self.explain:
            most = min(most, MAX_DETAILED // self.top_k)
        if len(self.queries) > most:
            raise ValueError(f"with these options, send up to {most:,} queries at a time")
        return self


class Highlight(Reply):
    start: int
    """In code points."""
    end: int
    """Just past the last code point."""


class FieldHighlight(Highlight):
    field: Literal["title", "text"]
    """What the offsets are in."""


class Snippet(Reply):
    text: str
    """Up to 200 characters of the document's text, where it holds most of the query. It is not marked up."""
    start: int
    """Where it starts in the document's text."""
    end: int
    """Where it ends there."""
    highlights: list[Highlight]
    """The matches, as offsets in the snippet."""


class TermExplanation(Reply):
    term: str
    """The commonest word with this stem."""
    tf: int
    """Its count in the document."""
    idf: float
    """Its weight for rarity, by the ranking's own formula."""
    score: float
    """What it adds to the hit's score."""
    share: float
    """That, as a share of the score."""


class HitExplanation(Reply):
    terms: list[TermExplanation]
    """The strongest 64. Their scores sum to the signal `words`."""
    signals: dict[str, float]
    """The parts of the score: `words` and, under `hybrid`, `pairs`, `title`, `meaning`, `feedback`, `neighbors`
    and `known_item`."""


class Hit(Reply):
    id: str
    """The document's id."""
    score: float
    """Higher is better. Under `tfidf` and `lsa` it is a cosine."""
    document: NotRequired[dict[str, Any]]
    """The columns that `fields` picks."""
    highlights: NotRequired[list[FieldHighlight]]
    """With `highlight`: the first 1,000 matches in the title and in the text."""
    snippet: NotRequired[Snippet]
    """With `highlight`."""
    explanation: NotRequired[HitExplanation]
    """With `explain`."""


class FacetValue(Reply):
    value: str | bool | int | float
    """As the documents hold it. A filter accepts it as it is."""
    count: int
    """The matches that hold it."""


class QueryCorrection(Reply):
    original: str
    """A word of the query that the index lacks."""
    replacement: str
    """The word searched for in its place."""


class Matches(Reply):
    hits: list[Hit]
    """Best first."""
    total: NotRequired[int]
    """With `count` or `facets`: the exact number of matches."""
    facets: NotRequired[dict[str, list[FacetValue]]]
    """For each column asked for, its commonest values."""
    corrections: NotRequired[list[QueryCorrection]]
    """Present if a word was taken for a typing error."""


class IndexReply(ModelReply):
    behind: bool
    """Whether the corpus has changed since this version was trained. Deleted documents are left out even so."""


class SearchReply(IndexReply, Matches):
    pass


class SearchBatchReply(IndexReply):
    results: list[Matches]
    """One for each query, in order."""
