"""Indexing, the SVD and every verb of an index, beside bm25s, tantivy and scikit-learn."""

import re
from collections.abc import Callable
from functools import partial

import bm25s
import numpy as np
import orjson
import Stemmer
import tantivy
from sklearn.utils.extmath import randomized_svd

from benchmarks.harness import Bench, seconds
from wordprior.core.corpus import corpus_from
from wordprior.core.parallel import THREADS
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.index import Index
from wordprior.core.retrieval.search import Search, search
from wordprior.core.retrieval.weighting import tfidf
from wordprior.core.svd import truncated_svd

Searcher = Callable[[list[str]], object]


def run(bench: Bench) -> None:
    text = bench.text(5_000_000)
    documents = text.documents
    bench.service.upload("tiny", documents[:50])
    bench.train("tiny", "index", corpus="tiny")
    bench.service.upload("documents", text.jsonl(), "documents.jsonl")
    plain = min(bench.train("plain", "index", corpus="documents", dimensions=0).seconds for _ in range(2))
    what = f"index {len(documents):,} documents"
    bench.compare(f"{what}, no SVD", plain, "tantivy", partial(_tantivy, documents), floor=0.75)
    bench.compare(f"{what}, with SVD", bench.train("full", "index", corpus="documents").seconds, "the target", 45, 1)

    index = build_index(corpus_from(documents), dimensions=0).model
    peers = {"bm25s": _bm25s(documents), "tantivy": _tantivy(documents)}
    _batches(bench, index, documents, peers)
    _single_requests(bench, documents)
    _svd(bench, index)
    _chinese(bench)
    _million(bench)


def _tantivy(documents: list[str]) -> Searcher:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="en_stem")
    index = tantivy.Index(schema.build())
    writer = index.writer(heap_size=256_000_000)
    for document in documents:
        writer.add_document(tantivy.Document(text=document))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    return lambda queries: [searcher.search(index.parse_query(q, ["text"]), 10, count=False).hits for q in queries]


def _bm25s(documents: list[str]) -> Searcher:
    tokenize = partial(bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
    index = bm25s.BM25(backend="numba")
    index.index(tokenize(documents), show_progress=False)
    retrieve = partial(index.retrieve, k=min(10, len(documents)), n_threads=THREADS, show_progress=False)
    retrieve(tokenize(documents[:1], return_ids=False))  # compiles
    return lambda queries: retrieve(tokenize(queries, return_ids=False))


def _excerpts(documents: list[str], length: int, count: int) -> list[str]:
    random, excerpts = np.random.default_rng(length), []
    for document in random.integers(len(documents), size=count):
        words = re.findall(r"[^\W\d_]+", documents[document].lower()) or ["nothing"]
        start = random.integers(max(1, len(words) - length))
        excerpts.append(" ".join(words[start : start + length]))
    return excerpts


def _batches(bench: Bench, index: Index, documents: list[str], peers: dict[str, Searcher]) -> None:
    for length, floor in ((3, 1.2), (20, 1.5)):
        queries = _excerpts(documents, length, 2000)
        theirs, peer = min((seconds(partial(searcher, queries)), name) for name, searcher in peers.items())
        what = f"2,000 BM25 queries of {length} words"
        bench.compare(f"{what}, no HTTP", partial(search, index, queries, Search("bm25")), peer, theirs, floor=2)
        ours = bench.prepared("plain", "search-batch", queries=queries, ranking="bm25", fields=[])
        bench.compare(what, ours, f"{peer} in process", theirs, floor=floor)
    for ranking in ("tfidf", "lsa", "hybrid"):
        ours = bench.prepared("full", "search-batch", queries=queries, ranking=ranking, fields=[])
        bench.compare(f"2,000 {ranking} queries of 20 words", ours, f"{peer}'s BM25 in process", theirs)
    piped = bench.command("search", "plain", "-", "--ranking=bm25", stdin="\n".join(queries * 10).encode())
    bench.compare("`wordprior search`, 20,000 BM25 queries", piped, f"{peer} in process", 10 * theirs)


def _single_requests(bench: Bench, documents: list[str]) -> None:
    """Each kind of request at its 95th percentile, beside the 10 ms that a search box can spare."""
    extras = {"highlight": True, "facets": ["label"], "filter": {"id": {"gte": 10}}}
    requests: dict[str, tuple[str, Callable[[str], dict[str, object]]]] = {
        "default search": ("search", lambda text: {"query": text}),
        "BM25 search": ("search", lambda text: {"query": text, "ranking": "bm25"}),
        "phrase search": ("search", lambda text: {"query": f'"{text}"'}),
        "search with a typing error": ("search", lambda text: {"query": f"{text}q"}),
        "search as you type, with all extras": ("search", lambda text: {"query": text[:-2], "prefix": True, **extras}),
        "similar": ("similar", lambda text: {"text": text}),
        "keywords": ("keywords", lambda text: {"text": text}),
        "related": ("related", lambda text: {"text": text}),
        "embed": ("embed", lambda text: {"texts": [text]}),
    }
    queries = _excerpts(documents, 5, 200)
    for what, (verb, body) in requests.items():
        times = [seconds(bench.prepared("full", verb, **body(query)), 1) for query in queries]
        floor = 1 if what == "default search" else None
        bench.compare(f"one {what}, 95th percentile", float(np.percentile(times, 95)), "the target", 0.01, floor)


def _svd(bench: Bench, index: Index) -> None:
    """scikit-learn gets the fewest iterations that leave it with no more error than ours."""
    matrix = tfidf(index.collection.postings.transposed(), index.collection.content_idf)
    captured, peer_matrix = np.square(truncated_svd(matrix, 100).values).sum(), matrix.to_scipy()
    for iterations in range(4, 12):
        peer = partial(randomized_svd, peer_matrix, 100, n_iter=iterations, random_state=0)
        if np.square(peer()[1]).sum() >= 0.999 * captured:
            break
    bench.compare("SVD, 100 dimensions, equal error", partial(truncated_svd, matrix, 100), "scikit-learn", peer, 2, 2)


def _chinese(bench: Bench) -> None:
    text = bench.text(1_000_000, "chinese")
    bench.service.upload("chinese", text.jsonl(), "chinese.jsonl")
    trainings = (bench.train("chinese", "index", corpus="chinese", language="none", dimensions=0) for _ in range(2))
    ours = min(training.seconds for training in trainings)
    spaced = [" ".join([*document, *map(str.__add__, document, document[1:])]) for document in text.documents]
    peer = "tantivy, given the same characters and pairs"
    bench.compare("index Chinese, no SVD", ours, peer, partial(_tantivy, spaced))


def _million(bench: Bench) -> None:
    sentences, size, runs = bench.text(18_000_000).sentences, bench.scaled(1_000_000), []
    for count in (size // 4, size):
        lines = (orjson.dumps({"text": sentence}) for sentence in sentences[: count * len(sentences) // size])
        bench.service.upload(f"size-{count}", b"\n".join(lines), "sentences.jsonl")
        runs.append(bench.train(f"size-{count}", "index", corpus=f"size-{count}"))
    what = f"index {len(sentences):,} documents with SVD"
    bench.record(f"{what}, peak memory", runs[1].peak_bytes / 1e9, "the target", 6, "GB", floor=1)
    bench.compare(what, runs[1].seconds, "4 × a quarter of them", 4 * runs[0].seconds, floor=0.7)
