import math
import random
from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest

from tests.texts import zipf_lines
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.completion import complete, half_typed
from wordprior.core.language.generation import Generation, Sampling, echo
from wordprior.core.language.lattice import Arc, decode_lattices
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import LanguageModel
from wordprior.core.language.ngram.training import Settings, train
from wordprior.core.language.prediction import entropy, likeliest, probability, state_after
from wordprior.core.language.rescoring import Weights, rescore
from wordprior.core.language.scoring import score, score_in_detail
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.language.training_text import training_text
from wordprior.core.language.unknown_words import byte_bigrams, spelling_logprob
from wordprior.core.language.writing import writer_after
from wordprior.core.text.strings import strings_from
from wordprior.core.training import silent


@dataclass
class Arbitrary(LanguageModel):
    """A different random distribution after every history that it can tell apart."""

    lexicon: Lexicon
    reach: int | None = None

    def state(self, history):
        history = tuple(map(int, history))
        if self.reach is None:
            return history
        return history[len(history) - [*history[::-1], END].index(END) :][-self.reach :]

    def advance(self, state, word):
        return self.state((*state, word))

    def distribution(self, state):
        weights = np.random.default_rng([len(state), *state]).random(self.lexicon.size) ** 3
        weights[BEGIN] = 0
        return weights / weights.sum()

    def logprobs(self, stream):
        documents = np.split(stream.ids, stream.documents[1:-1])
        return np.log([self.distribution(self.state(ids[:n]))[ids[n]] for ids in documents for n in range(len(ids))])


def lexicon_from(text, **options):
    return training_text(corpus_from([text]), **options).lexicon


@pytest.fixture(params=[None, 1, 2, "ngram"])
def model(request):
    if request.param == "ngram":
        lines = ["cat car dog, é.", "cat dog cat car", "é cat cat dog car dog", "é car cat dog", "é car cat dog dog"]
        return train(corpus_from(lines), Settings(order=4), silent).model
    return Arbitrary(lexicon_from("cat car dog, é."), request.param)


def logprob_of(model, text):
    return score(model, strings_from([text])).logprob[0]


def test_details_agree_with_probability_and_point_into_the_text(model):
    text = "é cat, zebra. dog\n\ncar"
    scores, details = score_in_detail(model, strings_from(["", "car", text]))
    tokens = list(zip(details.words, details.starts, details.ends, details.logprobs, strict=True))[2:]
    assert [word for word, *_ in tokens] == ["é", "cat", ",", "zebra", ".", "</s>", "dog", "</s>", "car", "</s>"]
    for word, start, end, logprob in tokens:
        assert text[start:end] == word.replace("</s>", "")
        assert probability(model, text[:start], [word])[0] == pytest.approx([logprob])
    assert (scores.tokens.tolist(), scores.unknown.tolist()) == ([0, 2, 10], [0, 0, 1])
    assert np.isnan(scores.perplexity()[0])


def test_probability_chains_words(model):
    logprobs, unknown = probability(model, "", ["cat zebra </s>", "", "<s>", "<unk>"])
    assert logprobs[:3] == pytest.approx([logprob_of(model, "cat zebra"), 0, -math.inf])
    assert unknown.tolist() == [1, 0, 0, 1]


def test_long_texts_are_scored_in_pieces_to_the_same_result(model, monkeypatch):
    texts = strings_from(["", "cat dog\nzebra é\n" * 9, "", "", "car " * 20, "dog\n", ""])
    whole = score(model, texts)
    for constant in ("_QUICK_BLOCK_BYTES", "_SLOW_BLOCK_BYTES"):
        monkeypatch.setattr(f"wordprior.core.language.scoring.{constant}", 16)
    assert np.array(score(model, texts)) == pytest.approx(np.array(whole))


def test_predictions_are_narrowed_but_not_rescaled(model):
    state, words = state_after(model, "dog"), model.lexicon.spellings
    everything = likeliest(model, state, 99, special=True)
    assert sum(math.exp(logprob) for _, logprob in everything) == pytest.approx(1)
    assert entropy(model, state) == pytest.approx(-sum(math.exp(p) * p / math.log(2) for _, p in everything))
    assert likeliest(model, state, 9, "ca") == [entry for entry in everything if words[entry[0]] in ("cat", "car")]
    assert likeliest(model, state, 3, punctuation=False) == [e for e in everything if words[e[0]].isalpha()][:3]
    assert [words[word] for word, _ in likeliest(model, state, 9, "</", special=True)] == ["</s>"]
    assert likeliest(model, state, 9, "x") == []


def test_spellings_never_have_more_than_the_whole_probability():
    bigrams = byte_bigrams(strings_from(["ab", "a", "b"]))
    data = np.array(list(product(range(256), repeat=2)), np.uint8).ravel()
    total = sum(math.exp(spelling_logprob(bigrams, data, start, start + 2)) for start in range(0, len(data), 2))
    step = np.exp(bigrams)
    assert step.sum(axis=1) == pytest.approx(np.ones(257))
    assert total == pytest.approx(step[256, :256] @ step[:256, :256] @ step[:256, 256])


def test_completions_are_the_best_of_all_continuations(model):
    words = model.lexicon.spellings[END:]
    entries = [f"{first} {second}" for first in ("car", "cat") for second in words]
    best = sorted(probability(model, "dog", entries)[0], reverse=True)[:4]
    assert [found.logprob for found in complete(model, "dog ", "ca", 4, 2)] == pytest.approx(best)
    assert {found.text[:3] for found in complete(model, "", "Ca", 9, 1)} == {"Car", "Cat"}


@pytest.mark.parametrize(
    ("context", "prefix"), [("the ca", "ca"), ("the ", ""), ("hi,", ""), ("I don'", "don'"), ("a -", ""), ("北京", "")]
)
def test_the_half_typed_word(context, prefix):
    assert half_typed(lexicon_from("a"), context) == prefix


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        'She said, "We paid $5 (10%) in Paris." Then they left!',
        "It's 'fine' -- the dogs' bowl. «Oui» and/or ¿no? Good",
        "我爱北京，你呢？",
        "น้ำดี",
        "안녕 하세요.",
    ],
)
def test_tokens_are_written_back_as_they_were_typed(text, lowercase):
    lexicon = lexicon_from(text, lowercase=lowercase)
    writer = writer_after(lexicon, "")
    for word in lexicon.history(text).tolist():
        writer = writer.after(writer.piece(word), word)
    assert writer.tail == text


@pytest.mark.parametrize("options", [{}, {"temperature": 0.5}, {"top_k": 3}, {"top_p": 0.6}, {"temperature": 0}])
def test_samples_follow_the_adjusted_distribution(options):
    model, generator = Arbitrary(lexicon_from("a b c d e", tokenizer="whitespace")), np.random.default_rng(0)
    sampling = Sampling(1, **options)
    pieces = ["\n", *model.lexicon.spellings[END + 1 :]]
    weights = model.distribution(())[END:]
    order = np.argsort(-weights)
    weights = (weights / weights.max()) ** (1 / (sampling.temperature or 1e-9))
    size = sampling.top_k or 1 + np.count_nonzero(np.cumsum(weights[order]) < sampling.top_p * weights.sum())
    weights[order[size:]] = 0
    drawn = Counter(token.text for _ in range(1500) for token in Generation(model, "", sampling, generator))
    assert [drawn[piece] / 1500 for piece in pieces] == pytest.approx(weights / weights.sum(), abs=0.04)


@pytest.mark.parametrize("stop", ["at", "g c", "\n", "r ca", "never"])
def test_generation_stops_before_a_stop_string(model, stop):
    def run(*stops):
        generation = Generation(model, "dog", Sampling(60, stop=stops), np.random.default_rng(1))
        return "".join(token.text for token in generation), generation.finish_reason

    whole = run()[0]
    assert run(stop) == (whole.partition(stop)[0], "stop" if stop in whole else "length")


def test_echo_has_every_token_but_the_closing_one(model):
    tokens = echo(model, " cat, é.  dog\n", 2)
    assert [token.text for token in tokens] == [" cat", ",", " é", ".", "  ", "dog\n"]
    assert all(token.alternatives[token.text] == token.logprob and len(token.alternatives) > 1 for token in tokens)


def test_rescoring_follows_its_formula(model):
    texts, scores = ["cat zebra", "", "dog. car"], np.array([-1.0, -2.0, -3.0])
    found = rescore(model, ["é car", ""], [2, 1], strings_from(texts), scores, Weights(0.5, 2.0, 7.0))
    logprobs = [*probability(model, "é car", ["cat zebra </s>", "</s>"])[0], logprob_of(model, "dog. car")]
    assert found.total == pytest.approx(scores + 0.5 * np.array(logprobs) - [2 * 2 + 7, 0, 2 * 3])


def paths_from(node, arcs):
    leaving = [number for number, arc in enumerate(arcs) if arc.source == node]
    return [[number, *rest] for number in leaving for rest in paths_from(arcs[number].target, arcs)] or [[]]


@pytest.mark.parametrize("seed", range(12))
def test_the_lattice_gives_what_brute_force_does(model, seed):
    choose, weights = random.Random(seed), Weights(0.7, 0.3, None if seed % 2 else 2.0)
    names, texts = choose.sample(range(99), 6), ["cat", "car", "dog", "", "cat dog", "zebra", "yak"]
    edges = [(choose.randrange(node), node) for node in range(1, 6) for _ in range(3)]
    arcs = [Arc(names[source], names[target], choose.choice(texts), -choose.random()) for source, target in edges]
    paths = paths_from(names[0], arcs)
    wordings = [" ".join(arcs[arc].text for arc in path if arcs[arc].text) for path in paths]
    scores = np.array([sum(arcs[arc].score for arc in path) for path in paths])
    totals = rescore(model, ["é"], [len(paths)], strings_from(wordings), scores, weights).total
    best = {}
    for place in np.argsort(-totals):
        best.setdefault(wordings[place], totals[place])
    others = [("", arcs[:1]), ("cat", [])]
    found = decode_lattices(model, [*others, ("é", arcs), *others], weights, 4, 1000)[2]
    assert [path.total for path in found] == pytest.approx(list(best.values())[:4])
    assert all(path.arcs in paths and best[path.text] == pytest.approx(path.total) for path in found)


@pytest.mark.parametrize(("edges", "cause"), [([(0, 1), (1, 2), (2, 1)], "cycle"), ([(0, 2), (1, 2)], "one start")])
def test_a_graph_that_is_no_lattice_is_refused(model, edges, cause):
    with pytest.raises(InputError, match=cause):
        decode_lattices(model, [("", [Arc(*edge, "cat", 0.0) for edge in edges])], Weights(), 1, 9)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_lattice_scores_as_its_ngram_model_does(order):
    lines = zipf_lines(300)
    model = train(corpus_from(lines), Settings(order), tokenizer="whitespace").model
    lattices, expected = [], []
    for line in lines[:20] + zipf_lines(20, seed=1):
        words = line.split()
        context, rest = (
            " ".join(words[: len(words) // 2]),
            [*words[len(words) // 2 :], "last", "</s>", "unheard", *words[:1]],
        )
        lattices.append((context, [Arc(place, place + 1, word, 0.0) for place, word in enumerate(rest)]))
        text = strings_from([" ".join(rest).replace("</s>", "\n")])
        expected += rescore(model, [context], [1], text, np.zeros(1), Weights()).logprob.tolist()
    found = decode_lattices(model, lattices, Weights(), 1, 4)
    assert [paths[0].logprob for paths in found] == pytest.approx(expected)


def test_rescoring_is_the_same_in_blocks(model, monkeypatch):
    asked = (["cat", "", "dog car"], [3, 0, 3], strings_from(["cat dog", "", "yak"] * 2), np.arange(6.0), Weights())
    whole = rescore(model, *asked)
    monkeypatch.setattr("wordprior.core.language.rescoring.blocks", lambda *_: [(0, 2), (2, 6)])
    assert np.allclose(rescore(model, *asked), whole)
