"""Classifiers beside scikit-learn, clusters beside k-means, and word vectors beside gensim."""

import time
from collections import Counter

import numpy as np

from benchmarks.harness import Bench
from wordprior.core.parallel import THREADS


def run(bench: Bench) -> None:
    bench.service.upload("tiny", [{"text": f"a b c{number % 5}", "label": number % 2} for number in range(40)])
    for kind, options in (("classifier", {}), ("clusters", {}), ("vectors", {}), ("vectors", {"method": "word2vec"})):
        bench.train("tiny", kind, corpus="tiny", **options)
    _classifiers(bench)
    _clusters(bench)
    _vectors(bench)


def _classifiers(bench: Bench) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    train, test = bench.text(600_000), bench.text(250_000, seed=1)
    bench.service.upload("labelled", train.jsonl(), "labelled.jsonl")
    bench.train("maxent", "classifier", corpus="labelled")
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=100))
    peer.fit(train.documents, train.labels)
    found = [result["label"] for result in bench.service.call("maxent", "classify", texts=test.documents)["results"]]
    ours, theirs = float(np.mean(np.equal(found, test.labels))), peer.score(test.documents, test.labels)
    bench.record("Classifier accuracy", ours, "scikit-learn", theirs, "share", higher_is_better=True)
    for texts in (test.documents, test.documents[:1]):
        bench.compare(
            f"Classify {len(texts):,} over HTTP",
            bench.prepared("maxent", "classify", texts=texts),
            "scikit-learn in process",
            lambda texts=texts: peer.predict_proba(texts),  # type: ignore[misc]
            floor=2 if len(texts) > 1 else None,
            repeats=7,
        )
    bench.compare_rate("Classify one text", "maxent", "classify", [{"texts": [text]} for text in test.documents[:200]])


def _clusters(bench: Bench) -> None:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import normalized_mutual_info_score
    from sklearn.pipeline import make_pipeline

    text = bench.text(126_000 * 108)
    bench.service.upload("many", text.jsonl(), "many.jsonl")
    training = bench.train("topics", "clusters", corpus="many")
    bench.compare(f"Cluster {len(text.documents):,} documents", training.seconds, "the target", 120.0, floor=1)
    texts, labels = text.documents[:5000], text.labels[:5000]
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), KMeans(len(set(labels)), random_state=0)).fit(texts)
    found = [result["cluster"] for result in bench.service.call("topics", "assign", texts=texts)["results"]]
    ours, theirs = (normalized_mutual_info_score(labels, clusters) for clusters in (found, peer.predict(texts)))
    bench.record("Clusters' NMI", ours, f"k-means of {len(texts):,}, told k", theirs, "NMI", higher_is_better=True)
    assign = bench.prepared("topics", "assign", texts=texts)
    bench.compare(f"Assign {len(texts):,} over HTTP", assign, "k-means in process", lambda: peer.predict(texts))


def _vectors(bench: Bench) -> None:
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    text = bench.text(3_000_000)
    bench.service.upload("running", text.jsonl(), "running.jsonl")
    training = bench.train("word2vec", "vectors", corpus="running", method="word2vec", epochs=5)
    sentences = [simple_preprocess(document, min_len=1, max_len=100) for document in text.documents]
    start = time.perf_counter()
    peer = Word2Vec(sentences, sg=1, sample=1e-4, workers=THREADS).wv
    elapsed = time.perf_counter() - start
    bench.compare("Train word2vec, with equal settings and threads", training.seconds, "gensim", elapsed, floor=2)
    default = bench.train("svd", "vectors", corpus="running")
    bench.compare("Train the default vectors", default.seconds, "gensim's skip-gram", elapsed)

    topics = _topics_of_words(sentences, text.labels)
    words = [word for word in topics if word in peer][:2000]
    if len(words) > 1:
        results = bench.service.call("word2vec", "embed", texts=words)["results"]
        vectors = np.array([result["vector"] or [0] * peer.vector_size for result in results])
        ours, theirs = (_agreement(table, [topics[word] for word in words]) for table in (vectors, peer[words]))
        bench.record(
            "word2vec: neighbours on one topic", ours, "gensim", theirs, "share", higher_is_better=True, floor=0.98
        )
    word = peer.index_to_key[0]
    bench.compare(
        "Neighbours over HTTP",
        bench.prepared("word2vec", "neighbors", word=word),
        "gensim in process",
        lambda: peer.most_similar(word),
        repeats=20,
    )
    embed, some = bench.prepared("word2vec", "embed", texts=text.documents[:1000]), sentences[:1000]
    bench.compare(
        "Embed texts over HTTP",
        embed,
        "gensim in process",
        lambda: [peer.get_mean_vector(words) for words in some if words],
    )


def _topics_of_words(sentences: list[list[str]], labels: list[str]) -> dict[str, str]:
    """The words of which one label holds over half of the occurrences, commonest first."""
    pairs = Counter((word, label) for words, label in zip(sentences, labels, strict=True) for word in words)
    totals = Counter(word for words in sentences for word in words)
    return {word: label for (word, label), count in pairs.most_common() if count >= 10 and 2 * count > totals[word]}


def _agreement(vectors: np.ndarray, topics: list[str]) -> float:
    """The share of words whose nearest neighbour has their topic."""
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    nearest = (units @ units.T - 2 * np.eye(len(units))).argmax(axis=1)
    return float(np.mean(np.array(topics)[nearest] == topics))
