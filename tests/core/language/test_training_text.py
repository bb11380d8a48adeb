from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from wordprior.core.bundle import flatten, rebuild
from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.language.stream import END, split
from wordprior.core.language.training_text import encode_corpus, training_text


def spelled(lexicon, stream):
    return [" ".join(lexicon.words.pick(stream.ids[start:end])) for start, end in pairwise(stream.documents)]


def test_rows_are_documents_unless_they_continue():
    lexicon, stream, rows, weights = training_text(corpus_from(["b a. B", "", "c"]))
    assert lexicon.words.to_list() == ["<unk>", "<s>", "</s>", ".", "B", "a", "b", "c"]
    assert spelled(lexicon, stream) == ["b a . </s> B </s>", "", "c </s>"]
    assert (rows.tolist(), weights) == ([0, 6, 6, 8], None)
    running = encode_corpus(rebuild(*flatten(lexicon)), corpus_from(["a z", "c"], continuous=True))
    assert spelled(lexicon, running) == ["a <unk> </s> c </s>"]


def test_markers_count_only_at_the_edges_of_a_line():
    lexicon, stream, *_ = training_text(corpus_from(["<s> a <unk> <s> </s> b </s>"]), "whitespace")
    assert spelled(lexicon, stream) == ["a <unk> <unk> <unk> b </s>"]
    histories = [lexicon.history(context).tolist() for context in ("", "<s>", "<s> a ", "a </s>", "a\n")]
    assert histories == [[], [], [3], [3, END], [3, END]]


def test_lowercase_remembers_the_usual_form():
    lexicon = training_text(corpus_from(["The cat saw Paris. The end of the Paris paris"]), lowercase=True).lexicon
    ids = lexicon.history("THE paris")
    assert (lexicon.forms.pick(ids), lexicon.counts[ids].tolist()) == (["the", "Paris"], [3, 3])
    assert lexicon.words.to_list()[slice(*lexicon.starting_with("P"))] == ["paris"]


def test_words_of_too_few_rows_are_unknown():
    text = training_text(corpus_from(["a secret secret", "a b", "b"], continuous=True), min_documents=2)
    assert spelled(text.lexicon, text.stream) == ["a <unk> <unk> </s> a b </s> b </s>"]
    assert text.lexicon.counts.tolist() == [2, 0, 3, 2, 2]


def test_a_frequency_list_weighs_its_rows():
    rows = [{"text": "a b", "Count": "3"}, {"text": "c"}, {"text": "never", "Count": 0}]
    text = training_text(corpus_from(rows))
    assert text.lexicon.counts.tolist() == [0, 0, 4, 3, 3, 1]
    assert Counter(spelled(text.lexicon, text.repeated())) == {"a b </s>": 3, "c </s>": 1}
    assert len(training_text(corpus_from([{"text": "a", "count": 10**11}])).repeated(100).ids) <= 102


@pytest.mark.parametrize("rows", [[], [" "], [{"text": "a", "count": "many"}], [{"text": "a", "count": -1}]])
def test_an_unusable_corpus_is_refused(rows):
    with pytest.raises(InputError):
        training_text(corpus_from(rows))


def test_a_corpus_of_many_blocks_is_read_whole_and_split_without_loss():
    numbers = np.random.default_rng(0).zipf(1.3, (30_000, 12))
    lines = [" ".join(f"w{number}" for number in row) for row in numbers.tolist()]
    lexicon, stream, *_ = training_text(corpus_from(lines), "whitespace")
    assert lexicon.words.pick(stream.ids) == " </s> ".join([*lines, ""]).split()
    training, held_out = split(stream, 0.1)
    assert len(held_out.ids) == pytest.approx(0.1 * len(stream.ids), rel=0.01)
    assert (np.bincount(np.concatenate((training.ids, held_out.ids))) == lexicon.counts).all()
    assert (held_out.ids[held_out.documents[1:] - 1] == END).all()


def test_one_sentence_is_all_kept_for_training():
    training, held_out = split(training_text(corpus_from(["a b c"])).stream, 0.9)
    assert (len(training.ids), len(held_out.ids)) == (4, 0)
