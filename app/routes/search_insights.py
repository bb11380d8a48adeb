"""What an index can say apart from answering queries."""

from typing import Annotated

import numpy as np
from fastapi import Query

from wordprior.app.errors import NotFoundError
from wordprior.app.http.json import new_router
from wordprior.app.routes.search import hits_of, index_stamp
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, verb
from wordprior.app.schemas.search_insights import (
    DocumentMap,
    DocumentPoint,
    IndexColumns,
    IndexTopic,
    IndexTopics,
    Keyword,
    Keywords,
    KeywordsRequest,
    RelatedRequest,
    RelatedWords,
    SimilarDocuments,
    SimilarRequest,
    SubjectRequest,
)
from wordprior.core.retrieval import insights
from wordprior.core.retrieval.index import Index

router = new_router("Search")

ServedIndex = Annotated[Served[Index], served_model(Index)]


def _subject(index: Index, request: SubjectRequest) -> insights.Subject:
    if request.id is None:
        return request.text or ""
    document = index.find(request.id)
    if document is None:
        raise NotFoundError("document", request.id, "It was deleted, or this version of the index never had it.")
    return document


@verb(
    router,
    "similar",
    example=("python-search", {"text": "Copy a file to another folder.", "top_k": 3, "fields": ["title"]}),
)
def similar(served: Served[Index], request: SimilarRequest) -> SimilarDocuments:
    """Find the documents most like a document or a text."""
    index = served.model
    ranking = request.ranking or ("lsa" if index.dimensions else "tfidf")
    found = insights.similar(index, _subject(index, request), ranking, request.top_k, request.conditions())
    return {**index_stamp(served), "hits": hits_of(index, *found, request.fields)}


@verb(router, "keywords", example=("python-search", {"text": "Open the socket and wait for the server to reply."}))
def keywords(served: Served[Index], request: KeywordsRequest) -> Keywords:
    """List the words that set a document or a text apart."""
    found = insights.keywords(served.model, _subject(served.model, request), request.top_k)
    rows = [
        Keyword(word=word, tf=tf, weight=weight, probability=probability, information=information)
        for word, tf, weight, probability, information in found
    ]
    return {**index_stamp(served), "keywords": rows}


@verb(router, "related", example=("python-search", {"text": "thread"}))
def related(served: Served[Index], request: RelatedRequest) -> RelatedWords:
    """List the words that occur in the same kinds of documents as a word does."""
    found = insights.related_words(served.model, request.text, request.top_k)
    return {**index_stamp(served), "words": [{"word": word, "similarity": cosine} for word, cosine in found]}


@router.get("/models/{name}/topics", summary="List an index's topics", responses=MODEL_ERRORS)
def get_index_topics(
    served: ServedIndex,
    count: Annotated[int, Query(ge=1, le=1000, description="The most topics.")] = 10,
    words: Annotated[int, Query(ge=0, le=100, description="The most words at each end of a topic.")] = 10,
    documents: Annotated[int, Query(ge=0, le=100, description="The most documents for each topic.")] = 5,
) -> IndexTopics:
    """The strongest directions of an index's SVD, with their words and documents."""
    topics = [
        IndexTopic(
            topic=number,
            strength=topic.strength,
            words=[{"word": word, "weight": weight} for word, weight in topic.words],
            opposite_words=[{"word": word, "weight": weight} for word, weight in topic.opposite_words],
            documents=hits_of(served.model, topic.documents, topic.document_weights, ["title"]),
        )
        for number, topic in enumerate(insights.topics(served.model, count, words, documents))
    ]
    return {**index_stamp(served), "topics": topics}


@router.get("/models/{name}/document-map", summary="Map an index's documents", responses=MODEL_ERRORS)
def get_document_map(
    served: ServedIndex, size: Annotated[int, Query(ge=1, le=10_000, description="The most documents.")] = 500
) -> DocumentMap:
    """A sample of an index's documents, placed in two dimensions so that similar ones lie close."""
    sample, places, topics = insights.document_map(served.model, size)
    stored = served.model.collection.documents
    rows = zip(stored.ids.words.pick(sample), stored.captions(sample), places.tolist(), topics.tolist(), strict=True)
    points = [DocumentPoint(id=name, caption=caption, x=x, y=y, topic=topic) for name, caption, (x, y), topic in rows]
    return {**index_stamp(served), "points": points}


@router.get("/models/{name}/columns", summary="List an index's columns", responses=MODEL_ERRORS)
def get_index_columns(served: ServedIndex) -> IndexColumns:
    """The columns of an index's documents."""
    documents, columns = int(np.count_nonzero(served.model.visible)), served.model.collection.documents.column_names
    return {**index_stamp(served), "documents": documents, "columns": columns}
