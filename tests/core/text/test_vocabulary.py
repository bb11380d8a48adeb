from hypothesis import given
from hypothesis import strategies as st

from wordprior.core.text.strings import strings_from
from wordprior.core.text.vocabulary import ABSENT, vocabulary_of

# Long words that share their first bytes differ only beyond what a slot holds.
WORDS = st.builds(
    lambda shared, rest: "a" * shared + rest, st.sampled_from([0, 7, 10, 11, 130]), st.text("ab\0é", max_size=3)
)


@given(st.lists(WORDS, unique=True), st.lists(WORDS))
def test_words_are_found_as_in_a_dict(known, others):
    ids = {word: number for number, word in enumerate(known)}
    found = vocabulary_of(strings_from(known)).ids(known + others)
    assert found.tolist() == [ids.get(word, ABSENT) for word in known + others]
