import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.sequence.crf_tagger import SCHEDULE, fit_crf_tagger
from wordprior.core.sequence.hmm_tagger_training import fit_hmm_tagger
from wordprior.core.sequence.tagged import Sentence, flattened, named, tagged_sentences
from wordprior.core.sequence.tagger_training import train_tagger
from wordprior.core.sequence.tagset import TagSet, well_formed
from wordprior.core.text.strings import strings_from
from wordprior.core.text.unicode import gather
from wordprior.core.training import silent

TOY = (Path(__file__).parents[3] / "app/demo/toy-tags.tagged").read_text().splitlines()
FITS = {"hmm": partial(fit_hmm_tagger, seed=0), "crf": partial(fit_crf_tagger, schedule=SCHEDULE, seed=0)}


@pytest.fixture(scope="module", params=FITS)
def train(request):
    def trained(documents, validation=None):
        corpora = corpus_from(documents), validation and corpus_from(validation)
        model, metrics = train_tagger(*corpora, FITS[request.param], 0, silent)
        return rebuild(*flatten(model)), metrics

    return trained


@pytest.fixture(scope="module")
def toy(train):
    return train(TOY)[0]


def tag(model, *sentences, k=1):
    tokens, offsets = flattened([sentence.split() for sentence in sentences])
    found = model.tag(tokens, offsets, offsets, k, probabilities=True)
    return [" ".join(tags) for tags in named(model.tags.names, found.tags[0], offsets)], found


def split(model, text):
    strings = strings_from([text])
    return " ".join(gather(strings.data, *model.split(strings)[:2]).to_list())


def test_context_settles_ambiguous_and_unknown_words(toy):
    tags, _ = tag(toy, "Zorblax was born here", "", "We watch the play .", "The watch is broken .")
    assert tags == ["PROPN AUX VERB ADV", "", "PRON VERB DET NOUN PUNCT", "DET NOUN AUX ADJ PUNCT"]


def test_confidences_are_the_sums_over_all_taggings(toy):
    _, found = tag(toy, "blick flies", k=300)
    shares = np.exp(found.logprobs[0])
    assert shares.sum() == pytest.approx(1)
    assert found.confidences == pytest.approx(shares @ (found.tags == found.tags[0]))


def test_the_sentences_of_one_sequence_are_independent(toy):
    sentences = ["Book it", "Blick", "the old zorp flies"]
    tokens, offsets = flattened([sentence.split() for sentence in sentences])
    together, apart = toy.tag(tokens, offsets[[0, -1]], offsets, probabilities=True), tag(toy, *sentences)[1]
    assert (together.tags == apart.tags).all()
    assert together.confidences == pytest.approx(apart.confidences)
    assert together.logprobs.sum() == pytest.approx(apart.logprobs.sum())


def test_a_large_batch_is_tagged_as_its_sentences_are(toy):
    sentences = [re.sub(r"/\w+", "", line) for line in TOY] + [""]
    assert tag(toy, *sentences * 60)[0] == tag(toy, *sentences)[0] * 60


def test_endings_tag_unknown_words_among_hundreds_of_tags(train):
    random, letters = np.random.default_rng(0), list("абвгдежзиклмнопр")

    def sentences(count):
        words = ["".join(word) for word in random.choice(letters, (count * 8, 7))]
        return [" ".join(f"{word}/{word[-2:].upper()}" for word in words[at::count]) for at in range(count)]

    _, metrics = train(sentences(600), sentences(40))
    assert (metrics["tags"], metrics["unknown_share"]) == (256, 1)
    assert metrics["unknown_accuracy"] > 0.9  # chance is 1 in 256, and the context is pure noise


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (["B-地名 I-地名 I-地名 O B-人 I-人 B-人"], r"(O |B-(\w+) (I-\2 )*)*"),
        (["I-X I-X O I-Y B-Y I-Y O"], r"(O |B-(\w+) (I-\2 )*)*"),
        (["B-X I-X E-X O S-Y B-Y E-Y"], r"(O |S-\w |B-(\w) (I-\2 )*E-\2 )*"),
        (["B M E S B E S"], r"(S |B (M )*E )*"),
    ],
)
def test_no_tagging_is_ill_formed(train, names, pattern):
    model, _ = train([{"tokens": list("abcdefg"), "tags": names[0].split()}] * 50)
    random = np.random.default_rng(0)
    for length in [*range(1, 8)] * 5:
        _, found = tag(model, " ".join(random.choice(list("abcdefgz"), length)), k=20)
        assert found.logprobs[0, 0] > -np.inf
        for tags in found.tags[found.logprobs[0] > -np.inf]:
            assert re.fullmatch(pattern, "".join(f"{model.tags.names[tag]} " for tag in tags))


def test_metrics_count_what_went_wrong(train):
    _, metrics = train(["Ann/B-PER saw/O Rome/B-LOC"] * 20, ["Ann/B-PER saw/O Rome/B-ORG", "Ann/B-PER saw/O Rome/O"])
    assert metrics["accuracy"] == pytest.approx(4 / 6)
    assert (metrics["span_precision"], metrics["span_recall"]) == pytest.approx((2 / 4, 2 / 3))
    assert metrics["span_f1"] == pytest.approx(4 / 7)
    assert metrics["confusions"][0] == {"gold": "B-ORG", "predicted": "B-LOC", "count": 1}


def test_held_out_sentences_are_unseen_by_the_twin_but_not_by_the_model(train):
    model, metrics = train(["a/X b/Y"] * 9 + ["c/Z c/Z"])
    assert (metrics["accuracy"], metrics["unknown_share"]) == (0, 1)
    assert tag(model, "c c")[0] == ["Z Z"]


def test_one_word_is_enough(train):
    model, metrics = train([{"tokens": [], "tags": []}, {"tokens": ["#"], "tags": ["SYM"]}])
    assert tag(model, "# other")[0] == ["SYM SYM"]
    assert metrics["accuracy"] is None


def test_text_is_split_as_the_tokens_were(train, toy):
    assert split(toy, "I don't know. Tom's cat (Zoë) wasn't well-fed, 3.5 kg?") == (
        "I do n't know . Tom 's cat ( Zoë ) was n't well-fed , 3.5 kg ?"
    )
    assert split(train(["I/P do/V n't/R know/V ./."])[0], "I don't know, you don't?") == "I do n't know , you do n't ?"
    assert split(train(["I/P don't/V know/V ./."])[0], "I don't know.") == "I don't know ."
    assert split(train(["l'/D eau/N de/P l'/D île/N", "l'/D ami/N"])[0], "L'île, l'arbre") == "L' île , l' arbre"


def test_unspaced_text_is_split_into_known_words(train):
    model, _ = train(["我们/P 喜欢/V 北京/N 。/X", "他/P 在/A 上海/N 工作/V 。/X", "北京/N 很/D 大/J 。/X"])
    assert split(model, "他喜欢上海。我们在北京工作。") == "他 喜欢 上海 。 我们 在 北京 工作 。"


def test_raw_text_teaches_cuts_that_no_rule_would_make(train):
    model, _ = train([{"text": "We cannot go", "tokens": ["We", "can", "not", "go"], "tags": list("PARV")}])
    assert split(model, "Cannot we?") == "Can not we ?"


@pytest.mark.parametrize("cell", ["a b", '["a", "b"]', "['a', 'b']", ["a", "b"]])
def test_cells_of_tables_are_read_as_lists(cell):
    assert tagged_sentences(corpus_from([{"Tokens": cell, "tags": [1, 2]}]))[0][:2] == (["a", "b"], ["1", "2"])


@pytest.mark.parametrize(
    ("document", "cause"),
    [("plain prose", "word/TAG"), ({"tokens": ["a", "b"], "tags": ["X"]}, "2 tokens and 1 tags"), ("", "no tagged")],
)
def test_untagged_documents_are_refused(document, cause):
    with pytest.raises(InputError, match=cause):
        tagged_sentences(corpus_from([document]))


def test_only_tags_that_mark_spans_are_respelt():
    assert well_formed([Sentence(list("abcd"), ["I-X", "I-X", "B-X", "I-Y"], "")])[0].tags == [
        "B-X",
        "I-X",
        "B-X",
        "B-Y",
    ]
    assert TagSet(["B", "I", "NOUN", "S"]).labels == []
    assert TagSet(["B-NP", "I-NP", "O", "PUNCT"]).labels == ["NP"]
