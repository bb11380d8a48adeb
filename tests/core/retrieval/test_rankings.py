import math
from collections import Counter

import bm25s
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from wordprior.core.corpus import corpus_from
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.hybrid import POOL
from wordprior.core.retrieval.search import Search, search

RANKINGS = ("hybrid", "bm25", "tfidf", "lsa")


def sentences(count, lengths, seed):
    random = np.random.default_rng(seed)
    return [" ".join(f"w{word % 400}" for word in random.zipf(1.2, random.integers(*lengths))) for _ in range(count)]


TEXTS, QUERIES = sentences(3000, (1, 40), 0), sentences(60, (1, 25), 1)


@pytest.fixture(scope="module")
def index():
    return build_index(corpus_from(TEXTS), "none", 20).model


def all_scores(index, ranking):
    size = index.collection.documents.size
    documents, scores, _ = search(index, QUERIES, Search(ranking, top_k=size))
    dense = np.zeros((len(QUERIES), size + 1))
    np.put_along_axis(dense, documents, scores, axis=1)
    return dense[:, :size]


def test_bm25_agrees_with_bm25s(index):
    peer = bm25s.BM25()
    peer.index([text.split() for text in TEXTS], show_progress=False)
    assert np.allclose(all_scores(index, "bm25"), [peer.get_scores(query.split()) for query in QUERIES], rtol=1e-4)


def test_tfidf_agrees_with_scikit_learn(index):
    peer = TfidfVectorizer(sublinear_tf=True)
    documents = peer.fit_transform(TEXTS)
    assert np.allclose(all_scores(index, "tfidf"), (peer.transform(QUERIES) @ documents.T).toarray(), atol=1e-5)


def test_lsa_agrees_with_an_exact_svd():
    peer = TfidfVectorizer(sublinear_tf=True)
    matrix = peer.fit_transform(TEXTS[:30]).toarray()
    axes = np.linalg.svd(matrix)[2][:8].T
    documents, queries = matrix @ axes, peer.transform(QUERIES) @ axes
    lengths = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(documents, axis=1))
    cosines = queries @ documents.T / np.maximum(lengths, 1e-9)
    ours = all_scores(build_index(corpus_from(TEXTS[:30]), "none", 8).model, "lsa")
    assert np.allclose(ours, np.maximum(cosines, 0), atol=2e-3)


def test_the_word_scores_of_hybrid_follow_their_formula(index):
    counts, size = [Counter(text.split()) for text in TEXTS], len(TEXTS)
    mean_length = sum(own.total() for own in counts) / size

    def formula(word, own):
        total, holders = sum(other[word] for other in counts), sum(word in other for other in counts)
        tf = own[word] * math.log2(1 + mean_length / own.total())
        expected = size * (1 - ((size - 1) / size) ** total)
        return tf * math.log2((size + 1) / (expected + 0.5)) * (total + 1) / (holders * (tf + 1))

    documents, _, details = search(index, ["w2 w9 w30"], Search(explain=True))
    for document, (terms, signals) in zip(documents[0], details[0].explanations, strict=True):
        wanted = {term.term: formula(term.term, counts[document]) for term in terms}
        for term in terms:
            assert term.tf == counts[document][term.term]
            assert term.score / signals["words"] == pytest.approx(wanted[term.term] / sum(wanted.values()), rel=1e-4)


@pytest.mark.parametrize("ranking", ["bm25", "tfidf"])
@pytest.mark.parametrize("top_k", [1, 10, 100])
@pytest.mark.parametrize("deleted", [0, 2000])
def test_the_pruned_top_is_the_exhaustive_one(index, ranking, top_k, deleted):
    everything = all_scores(index, ranking)
    everything[:, :deleted] = 0
    remaining = index.without(str(number) for number in range(1, deleted + 1))
    documents, scores, _ = search(remaining, QUERIES, Search(ranking, top_k))
    best = -np.sort(-everything)[:, :top_k]
    assert np.allclose(np.where(documents >= 0, scores, 0), best, rtol=1e-5)
    assert np.allclose(np.take_along_axis(everything, documents, axis=1) * (documents >= 0), best, rtol=1e-5)


@pytest.mark.parametrize("ranking", RANKINGS)
def test_pages_join_up_and_the_total_counts_them(index, ranking):
    whole = search(index, ["w3 w11"], Search(ranking, top_k=len(TEXTS), count=True))
    assert POOL < whole.details[0].total == np.count_nonzero(whole.documents >= 0)
    assert (np.diff(whole.scores[whole.documents >= 0]) <= 0).all()
    pages = [search(index, ["w3 w11"], Search(ranking, 70, offset)).documents[0] for offset in range(0, 350, 70)]
    assert np.array_equal(np.concatenate(pages), whole.documents[0, :350])


@pytest.mark.parametrize("ranking", RANKINGS)
def test_an_explanation_sums_to_its_score(index, ranking):
    _, scores, details = search(index, QUERIES[:5], Search(ranking, explain=True))
    for query in range(5):
        for score, (terms, signals) in zip(scores[query], details[query].explanations, strict=True):
            assert sum(signals.values()) == pytest.approx(score)
            assert sum(term.score for term in terms) == pytest.approx(signals["words"])
            assert sum(term.share for term in terms) == pytest.approx(signals["words"] / score)


def first_hit(documents, query, ranking="hybrid"):
    return search(build_index(corpus_from(documents)).model, [query], Search(ranking)).documents[0, 0]


def test_an_exact_title_goes_first_however_far_down_its_words_put_it():
    documents = [*[{"title": "Sets", "text": "set set set"}] * 2 * POOL, {"title": "Set", "text": TEXTS[0]}]
    assert first_hit(documents, "set", "bm25") != 2 * POOL == first_hit(documents, "set")


def test_the_one_document_with_every_term_goes_first():
    documents = ["E4711 E4711", *["printer jam"] * 50, f"printer {' '.join(TEXTS[:9])} E4711"]
    assert first_hit(documents, "printer E4711", "bm25") != 51 == first_hit(documents, "printer E4711")


def test_words_side_by_side_beat_words_apart():
    documents = [*["york one two three four new"] * 30, *["one two three four new york"] * 30]
    assert first_hit(documents, "new york", "bm25") < 30 <= first_hit(documents, "new york")


def test_hybrid_prefers_the_sense_that_the_best_matches_share():
    cats = [f"jaguar jaguar prey forest cat {word}" for word in ("spots", "claws", "hunts", "swims")] * 3
    documents = [*cats, "jaguar engine wheels car road", "jaguar prey forest cat cubs", "engine car", "forest cat"]
    index = build_index(corpus_from(documents), dimensions=2).model
    assert search(index, ["jaguar"], Search("bm25", 14)).documents[0, 12:].tolist() == [12, 13]
    assert search(index, ["jaguar"], Search("hybrid", 14)).documents[0, 12:].tolist() == [13, 12]


def test_a_stop_word_in_its_place_still_counts():
    documents = [*["a vitamin pill"] * 30, "some vitamin A in a bottle of pills"]
    assert first_hit(documents, "vitamin a", "bm25") != 30 == first_hit(documents, "vitamin a")
