import numpy as np
import pytest

from tests.core.language.ngram.plain import PlainPitmanYor, all_ngrams, events, logprobs, random_lines, trained
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.errors import InputError, MalformedModelError
from wordprior.core.language.ngram.inspection import restaurants
from wordprior.core.language.ngram.lookup import find_all
from wordprior.core.language.stream import BEGIN
from wordprior.core.text.strings import strings_from
from wordprior.core.text.vocabulary import ABSENT

LINES, OTHER = random_lines(0, 3000, 2500), random_lines(1, 30, 2500)
VARIANTS = [{"order": 1}, {"order": 2}, {"order": 5}, {"min_counts": (2, 3)}, {"inference": "gibbs", "sweeps": 3}]


@pytest.fixture(scope="module", params=VARIANTS, ids=str)
def model(request):
    return trained(LINES, **request.param).model


@pytest.fixture(scope="module")
def trigrams():
    return trained(LINES, order=3)


def test_every_way_of_asking_gives_one_distribution(model):
    stream = model.lexicon.encode(strings_from(["\n".join(LINES[:10] + OTHER + ["never seen"])]))
    state = model.state(stream.ids[:0])
    for position, (word, logprob) in enumerate(zip(stream.ids, model.logprobs(stream), strict=True)):
        distribution = model.distribution(state)
        assert distribution.sum() == pytest.approx(1, abs=1e-5) and distribution[BEGIN] == 0
        assert np.log(distribution[word]) == pytest.approx(logprob, abs=1e-6)
        assert model.logprobs_after(state, np.array([word], np.int32)) == pytest.approx([logprob], abs=1e-6)
        state = model.advance(state, word)
        assert state.tolist() == model.state(stream.ids[: position + 1]).tolist()


def test_top_words_are_the_top_of_the_distribution(model):
    random, ids = np.random.default_rng(0), model.lexicon.encode(strings_from(LINES[:15] + OTHER)).ids
    for end in range(len(ids)):
        state, size = model.state(ids[:end]), model.lexicon.size
        first, last = sorted(random.choice(size + 1, 2, replace=False).tolist()) if end % 2 else (0, size)
        k, distribution = min(int(random.choice([1, 10, 10, size])), last - first), model.distribution(state)
        words, scores = model.top(state, k, first, last)
        expected = np.sort(distribution[first:last])[::-1][:k]
        np.testing.assert_allclose(np.exp(scores), expected[expected > 0])
        np.testing.assert_allclose(np.exp(scores), distribution[words])
        assert len(set(words)) == len(words) and first <= words.min() and words.max() < last


def test_scores_do_not_depend_on_where_blocks_fall(model):
    apart = np.concatenate([logprobs(model, [line]) for line in LINES[:400]])
    np.testing.assert_array_equal(logprobs(model, LINES[:400]), apart)


def test_index_finds_exactly_the_bigrams_seen(trigrams):
    trie, size = trigrams.model.trie, trigrams.model.lexicon.size
    contexts, words = np.divmod(np.arange(300 * size, dtype=np.int32), np.int32(size))
    expected = np.full((size, size), ABSENT)
    expected[trie.parents(2), trie.nodes.words[trie.level(2)]] = np.arange(trie.size)[trie.level(2)]
    np.testing.assert_array_equal(find_all(trie, contexts, words), expected[contexts, words])


def test_matched_lengths_and_context_statistics(trigrams):
    model, seen, lines = trigrams.model, all_ngrams(LINES, 3), LINES[:5] + OTHER
    followers = PlainPitmanYor(LINES, [], [1, 1, 1]).customers
    stream = model.lexicon.encode(strings_from(lines))
    rows = zip(events(lines, 3), model.matched(stream), model.context_statistics(stream.ids).successors, strict=True)
    for (context, word), matched, successors in rows:
        assert matched == sum((*context[start:], word) in seen for start in range(len(context)))
        assert successors.tolist() == [len(followers.get(context[-n:], ())) * (n <= len(context)) for n in (1, 2)]


@pytest.mark.parametrize("settings", [{}, {"inference": "gibbs", "sweeps": 6}])
@pytest.mark.parametrize(("context", "word"), [("w0 w0", "w0"), ("", "w3"), ("w5\nw1", "</s>"), ("w1 zz", "zz")])
def test_restaurants_give_the_probability_by_hand(settings, context, word):
    model = trained(LINES[:500], order=3, **settings).model
    probability = 1 / (model.lexicon.size - 1)
    for restaurant in restaurants(model, context, word, slice(0)):
        [dish], total = restaurant["dishes"], restaurant["concentration"] + restaurant["customers"]
        own = dish["customers"] - dish["discount"] * dish["tables"]
        probability = own / total + restaurant["backoff"] * probability
        assert dish["probability"] == pytest.approx(probability, rel=1e-5)
    state, ids = model.state(model.lexicon.history(context)), np.maximum(model.lexicon.vocabulary.ids([word]), 0)
    assert np.exp(model.logprobs_after(state, ids)) == pytest.approx([probability], rel=1e-5)


def test_restaurants_list_the_commonest_words(trigrams):
    found = list(restaurants(trigrams.model, "w0", None, slice(1, 4)))
    assert [restaurant["context"] for restaurant in found] == [[], ["w0"], ["<s>", "w0"]]
    counts = PlainPitmanYor(LINES, [], [1, 1, 1]).customers["<s>", "w0"]
    assert [dish["customers"] for dish in found[2]["dishes"]] == [count for _, count in counts.most_common(4)[1:]]
    assert (found[2]["customers"], found[2]["dish_count"]) == (counts.total(), len(counts))
    with pytest.raises(InputError, match="pruned or imported"):
        list(restaurants(trained(LINES, min_counts=(2,)).model, "", None, slice(1)))


@pytest.mark.parametrize(
    ("field", "index", "value"),
    [("entries", (-20, 0), 10**6), ("entries", (9, 1), 5), ("contexts", (7, 0), 2**30), ("slots", slice(None), 3)],
)
def test_damaged_trie_is_refused(trigrams, field, index, value):
    tree, arrays = flatten(trigrams.model)
    damaged = getattr(trigrams.model.trie, field).copy()
    damaged[index] = value
    with pytest.raises(MalformedModelError):
        rebuild(tree, [damaged if array is getattr(trigrams.model.trie, field) else array for array in arrays])
