import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from wordprior.core.corpus import corpus_from
from wordprior.core.errors import InputError
from wordprior.core.retrieval.building import build_index
from wordprior.core.retrieval.near_words import NearWords
from wordprior.core.retrieval.search import Search, search
from wordprior.core.text.strings import strings_from

DOCUMENTS = {
    "city": {"title": "New York", "text": "Times Square is busy"},
    "paper": {"text": "The New York Times prints the news"},
    "england": {"text": "York has a new minster, well-known in England"},
    "band": {"title": "The Who", "text": "a band"},
    "hindi": {"text": "यह किताब अच्छी है"},
    "beijing": {"text": "我住在北京的东边"},
    "nanjing": {"text": "南京很大"},
    "korean": {"text": "학교에서 공부한다"},
    "thai": {"text": "ฉันชอบกินข้าวผัด"},
    "file": {"text": "see q3_budget.pdf for error E1234"},
    "cafe": {"text": "Un café noir"},
    "russian": {"text": "привет мир 😀 <script>мир</script>"},
    "shell": {"title": "ls -l hangs", "text": "forever"},
    "empty": {"text": ""},
}


@pytest.fixture(scope="module")
def index():
    return build_index(corpus_from(list(DOCUMENTS.values()))).model


def found(index, query, **options):
    return [list(DOCUMENTS)[hit] for hit in search(index, [query], Search(**options)).documents[0] if hit >= 0]


@pytest.mark.parametrize("ranking", ["hybrid", "bm25", "tfidf"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("किताब", "hindi"),
        ("北京", "beijing"),
        ("京", "beijing nanjing"),
        ('"住在北京"', "beijing"),
        ("학교", "korean"),
        ("ข้าว", "thai"),
        ("budget", "file"),
        ("CAFE", "cafe"),
        ("printing", "paper"),
        ("zzyzx", ""),
        ("the zzyzx", ""),
        ("", ""),
        ("the", "band paper"),
        ('"new york"', "city paper"),
        ("“new york”", "city paper"),
        ('"york times"', "paper"),
        ('"york new"', ""),
        ('"new zzyzx" york', ""),
        ('"the who" zzyzx', "band"),
        ('"new york', "city england paper"),
        ("york -times", "england"),
        ('york -"york times"', "city england"),
        ("york -zzyzx -5 --times", "city england paper"),
        ("york -well-known", "city paper"),
        ("well-known", "england"),
        ("-york", ""),
        ("LS -l hangs", "shell"),
        ("ls l -hangs", ""),
        ("minstre", "england"),
        ("E1235", ""),
        ('"minstre"', ""),
        ("band " * 40 + '-band "zzyzx"', "band"),
    ],
)
def test_what_a_query_finds(index, ranking, query, expected):
    assert sorted(found(index, query, ranking=ranking)) == expected.split()


def test_operators_and_corrections_can_be_turned_off(index):
    assert found(index, "-minster", operators=False) == ["england"]
    assert found(index, "minstre", typos=False) == []


def test_a_batch_answers_each_query_as_if_alone(index):
    queries = ["york", '"new york" -times', "", "minstre", "北京", "the who", "budgte cafe"]
    batch = search(index, queries, Search())
    for number, query in enumerate(queries):
        assert np.array_equal(batch.documents[number], search(index, [query], Search()).documents[0])
    assert {number: own.corrections for number, own in batch.details.items()} == {
        3: [("minstre", "minster")],
        6: [("budgte", "budget")],
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("min", "england"),
        ("min ", ""),
        ("min bud", "file"),
        ("ПРИ", "russian"),
        ("minsrer", "england"),
        ("qq", ""),
        ("北京", "beijing"),
        ("minster mins", "england"),
    ],
)
def test_only_an_unfinished_last_word_is_a_prefix(index, query, expected):
    assert found(index, query, prefix=True) == expected.split()


def test_a_whole_word_outranks_its_completions():
    index = build_index(corpus_from(["category", "cat", "cat food", "cat toys"])).model
    assert search(index, ["cat"], Search("bm25", 4, prefix=True)).documents[0].tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize("ranking", ["hybrid", "bm25"])
def test_many_completions_count_as_one(ranking):
    index = build_index(corpus_from(["young youth yoke yolk yonder", "new york", "new car", "old hat"])).model
    documents, _, details = search(index, ["new yo"], Search(ranking, prefix=True, explain=True))
    explained = {hit: len(why.terms) for hit, why in zip(documents[0], details[0].explanations, strict=False)}
    assert (documents[0, 0], explained) == (1, {0: 1, 1: 2, 2: 1})


@given(st.text('"-“ anewyork北京\u0301\0*', max_size=20), st.booleans())
def test_no_query_is_an_error(index, query, prefix):
    documents, scores, details = search(index, [query], Search(prefix=prefix, count=True, highlight=True, explain=True))
    assert details[0].total == np.count_nonzero(documents >= 0) == np.count_nonzero(scores > 0)


@given(st.lists(st.text("ab", min_size=1, max_size=12), min_size=1), st.text("ab", min_size=1, max_size=5))
def test_a_phrase_is_found_wherever_it_stands(texts, phrase):
    index = build_index(corpus_from([" ".join(text) for text in texts]), "none", 0).model
    documents = search(index, [f'"{" ".join(phrase)}"'], Search(top_k=len(texts))).documents[0]
    assert set(documents) - {-1} == {number for number, text in enumerate(texts) if phrase in text}


@given(st.sets(st.text("abя北", min_size=1, max_size=5), min_size=1), st.text("abя北", min_size=1, max_size=5))
def test_near_words_are_those_that_a_scan_finds(words, typed):
    strings = strings_from(list(words))
    near = NearWords(strings)
    assert set(strings.pick(near.one_edit_from(typed))) == {word for word in words if OSA.distance(word, typed) == 1}
    assert set(strings.pick(near.starting_with(typed))) == {word for word in words if word.startswith(typed)}


@pytest.mark.parametrize(
    ("query", "title", "text"),
    [
        ("мир", [], [(7, 10), (21, 24)]),
        ("住在北京", [], [(1, 5)]),
        ("square york", [(4, 8)], [(6, 12)]),
        ('"the news"', [], [(26, 29), (30, 34)]),
    ],
)
def test_highlights_count_code_points(index, query, title, text):
    marks = search(index, [query], Search(highlight=True)).details[0].highlights[0]
    assert [span[:2] for span in marks.title] == title
    assert [span[:2] for span in marks.text] == text


def test_a_snippet_is_whole_words_around_the_most_terms():
    text = "äpfel " + "filler " * 100 + "äpfel and pears " + "filler " * 100
    marks = search(build_index(corpus_from([text])).model, ["apfel pear"], Search(highlight=True)).details[0]
    _, _, snippet, start = marks.highlights[0]
    assert text[start:].startswith(snippet) and 180 < len(snippet) <= 200
    assert set(snippet.split(" ")) == {"filler", "äpfel", "and", "pears"}


@pytest.mark.parametrize("ranking", ["hybrid", "bm25", "tfidf", "lsa"])
@pytest.mark.parametrize("texts", [["word"], ["word one", "word two"], ["word", "other"], ["word"] * 300])
def test_a_word_in_half_or_all_of_the_documents_is_found(ranking, texts):
    documents = search(build_index(corpus_from(texts)).model, ["word"], Search(ranking, 1000)).documents[0]
    assert set(documents) - {-1} == {number for number, text in enumerate(texts) if "word" in text}


def test_a_corpus_of_stop_words_is_searchable():
    assert search(build_index(corpus_from(["to be", "or not"])).model, ["not"], Search()).documents[0, 0] == 1


@pytest.mark.parametrize("texts", [[], ["", "…"]])
def test_a_corpus_with_no_words_is_refused(texts):
    with pytest.raises(InputError, match="no words"):
        build_index(corpus_from(texts))
