"""The `index` kind."""

from wordprior.app.kinds.kind import Demo, Inputs, Kind
from wordprior.app.schemas.search import IndexOptions
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.warming import warm
from wordprior.core.training import Progress, Trained


def _train(options: IndexOptions, inputs: Inputs, progress: Progress) -> Trained[Index]:
    corpus = inputs.corpus(options.corpus)
    return build_index(corpus, options.language, options.dimensions, options.seed, progress, options.day_first)


KINDS = (
    Kind(
        name="index",
        summary="Searches the documents, with filters, facets and highlights, and finds similar ones and their topics.",
        options=IndexOptions,
        model=Index,
        train=_train,
        verbs=("search", "search-batch", "similar", "keywords", "related", "embed"),
        warm=warm,
        hide=Index.without,
        demos=(Demo("python-search", {"corpus": "python-docstrings"}),),
    ),
)
