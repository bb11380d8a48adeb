from collections import Counter

import numpy as np
import pytest

from wordprior.core.text.folding import split_words
from wordprior.core.text.languages import LANGUAGES
from wordprior.core.text.strings import strings_from
from wordprior.core.text.terms import learn_terms
from wordprior.core.text.unicode import gather


def terms(lexicon, text):
    return lexicon.read(strings_from([text])).ids.tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Q3_budget.PDF, don't!", "q3 budget pdf don t"),
        ("किताब पढ़ो", "किताब पढ़ो"),
        ("ab北京市x，好", "ab 北 北京 京 京市 市 x 好"),
        ("ที่ดี", "ที่ ที่ดี ดี"),
        ("\u0301 …", ""),
    ],
)
def test_splitting(text, words):
    data, starts, ends, offsets = split_words(strings_from([text, "", text]))
    assert gather(data, starts, ends).to_list() == words.split() * 2
    assert np.diff(offsets).tolist() == [len(words.split()), 0, len(words.split())]


@pytest.mark.parametrize("language", LANGUAGES)
def test_case_and_accents_never_matter(language):
    lexicon, _ = learn_terms(strings_from(["Café Straße МИР Łódź ＡＢＣ ёж"]), language)
    assert terms(lexicon, "cafe STRASSE мир lodz abc еж") == terms(lexicon, "cafe\u0301 straße Мир łódź ABC Ёж")
    assert min(terms(lexicon, "cafe STRASSE мир lodz abc еж")) >= 0


def test_unseen_forms_share_a_stem_and_function_words_stand_apart():
    lexicon, _ = learn_terms(strings_from(["runs running running will willing"]), "english")
    run, will, willing, unknown = terms(lexicon, "run will willing zzyzx")
    assert lexicon.names(np.array([run, willing])) == ["running", "willing"]
    assert (lexicon.stop[will], lexicon.stop[willing], unknown) == (True, False, -1)


def test_other_languages_take_stop_words_from_the_corpus():
    lexicon, _ = learn_terms(strings_from([f"la casa de {number}" for number in range(100)]), "spanish")
    assert lexicon.names(np.flatnonzero(lexicon.stop)) == ["la", "de"]


def test_counts_across_many_pieces():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.zipf(1.3, length)) for length in random.integers(0, 90, 4000)]
    lexicon, counts = learn_terms(strings_from(texts))
    assert (lexicon.counts(strings_from(texts)).to_scipy() != counts.to_scipy()).nnz == 0
    for row in range(0, len(texts), 97):
        columns, values = counts.row(row)
        assert dict(zip(lexicon.names(columns), values, strict=True)) == Counter(texts[row].split())


def test_keeping_some_terms_renumbers_them():
    lexicon, _ = learn_terms(strings_from(["one two three"]))
    kept = lexicon.keeping(np.array([True, False, True]))
    kept.check()
    assert terms(kept, "three two one") == [1, -1, 0]


@pytest.mark.parametrize("texts", [[], [""], ["…"]])
def test_texts_with_no_words(texts):
    lexicon, counts = learn_terms(strings_from(texts), "english")
    lexicon.check()
    assert (counts.height, lexicon.size, terms(lexicon, "a word")) == (len(texts), 0, [-1, -1])
