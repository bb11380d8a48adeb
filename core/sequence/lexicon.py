"""What a tagger knows of a word by itself: how it is spelt, and which tags it had in training."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel
from wordprior.core.sequence.features import Int64Matrix, Sheet, Template, mix, sheet_of
from wordprior.core.sequence.tagged import Tagged
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import CAPITAL, MARK, SYMBOL, character_classes, decode, is_continuation, lowercased
from wordprior.core.text.vocabulary import Interner, Vocabulary, look_up, vocabulary_of

# The attributes. Those of the tags come from the word as it is written, then from it in any letter case.
TAGS, LIKELIEST, FOLDED_TAGS, FOLDED_LIKELIEST, WORD, LOWER, SHAPE, LENGTH, CAPITALIZED = range(9)
_AFFIXES = 5
PREFIX_1, PREFIX_2, PREFIX_3, PREFIX_4, PREFIX_5 = range(9, 9 + _AFFIXES)
SUFFIX_1, SUFFIX_2, SUFFIX_3, SUFFIX_4, SUFFIX_5 = range(9 + _AFFIXES, 9 + 2 * _AFFIXES)
ATTRIBUTES = SUFFIX_5 + 1

OWN_TEMPLATES: list[Template] = [
    *(((attribute, 0),) for attribute in (TAGS, FOLDED_LIKELIEST, SHAPE, *range(PREFIX_1, ATTRIBUTES))),
    ((FOLDED_TAGS, 0), (CAPITALIZED, 0)),
    ((SUFFIX_2, 0), (CAPITALIZED, 0)),
    ((SHAPE, 0), (LENGTH, 0)),
]
"""The features of a word by itself that it can share with words never seen."""

FOLDS = 10
_BEYOND = -1
_LEAST_SHARE = 0.05


@stored("tag-lexicon")
class Lexicon(NamedTuple):
    forms: Vocabulary
    """The words of the training data, and the same in lower case."""
    classes: Int64Matrix
    """The attributes before WORD, by form. The last column is for unknown ones, and is zero."""

    def check(self) -> None:
        require(self.classes.shape == (WORD, self.forms.size + 1), "the lexicon's shape")

    def ids(self, words: Strings) -> Int32s:
        return look_up(self.forms, words.data, words.offsets[:-1], words.offsets[1:])

    def describe(self, words: Strings) -> tuple[Int64Matrix, Int32s, Int32s]:
        """The words' attributes, and their ids as they are written and in lower case."""
        lower = lowercased(words)
        attributes, written, folded = _spellings(words, lower), self.ids(words), self.ids(lower)
        attributes[:FOLDED_TAGS, :-1] = self.classes[:FOLDED_TAGS].take(written, axis=1)
        attributes[FOLDED_TAGS:WORD, :-1] = self.classes[FOLDED_TAGS:].take(folded, axis=1)
        return attributes, written, folded


def folds_of(sentences: Int64s) -> Int64s:
    """Each sentence's fold. Folds are contiguous, since the words of one document repeat."""
    return sentences[:-1] * FOLDS // sentences[-1]


def learn_lexicon(tagged: Tagged, tags: int) -> tuple[Lexicon, Sheet]:
    """The lexicon, and the training data as it would look were it new: each fold has only the others' lexicon.

    Otherwise the lexicon would never be wrong or silent in training, and would be trusted blindly.
    """
    interner, lower = Interner(), lowercased(tagged.words)
    written, folded = (interner.add(data, offsets[:-1], offsets[1:]) for data, offsets in (tagged.words, lower))
    folds = np.repeat(folds_of(tagged.sentences), np.diff(tagged.sentences))
    cells, columns = np.unique(folds * tagged.words.size + tagged.tokens, return_inverse=True)
    cell_folds, cell_words = np.divmod(cells, tagged.words.size)
    attributes = _spellings(tagged.words, lower).take(np.append(cell_words, -1), axis=1)
    classes = np.zeros((WORD, interner.count + 1), np.int64)
    for row, forms in ((TAGS, written), (FOLDED_TAGS, folded)):
        pairs, pair_of = np.unique(forms[tagged.tokens] * np.int64(tags) + tagged.tags, return_inverse=True)
        counts = np.bincount(pair_of)
        classes[row : row + 2] = _classes(pairs, counts, tags, interner.count + 1)
        for fold in range(FOLDS):
            others = counts - np.bincount(pair_of[folds == fold], minlength=len(pairs))
            inside = np.flatnonzero(cell_folds == fold)
            seen = _classes(pairs, others, tags, interner.count)
            attributes[row : row + 2, inside] = seen[:, forms[cell_words[inside]]]
    lexicon = Lexicon(vocabulary_of(interner.words()), classes)
    return lexicon, sheet_of(attributes, columns.astype(np.int32), tagged.sentences)


def _classes(pairs: Int64s, counts: Int64s, tags: int, forms: int) -> Int64Matrix:
    """For each form, a hash of the set of its usual tags, and its likeliest tag plus 1. Both are 0 if it has none."""
    form, tag = np.divmod(pairs[counts > 0], tags)
    counts, classes = counts[counts > 0], np.zeros((2, forms), np.int64)
    np.maximum.at(classes[1], form, counts * (tags + 1) + tag + 1)
    usual = counts >= _LEAST_SHARE * (classes[1, form] // (tags + 1))
    codes = (tag[usual] + 1) * 0x2545F4914F6CDD1D
    np.add.at(classes[0], form[usual], codes * (codes >> 31))
    classes[1] %= tags + 1
    return classes


def _spellings(words: Strings, lower: Strings) -> Int64Matrix:
    attributes = np.empty((ATTRIBUTES, words.size + 1), np.int64)
    attributes[:, -1] = _BEYOND
    _spell(words, lower, character_classes(), attributes)
    return attributes


@lean_kernel
def _spell(words: Strings, lower: Strings, classes: Bytes, attributes: Int64Matrix) -> None:
    """A word's shape is its runs of capitals, letters and digits, with its symbols: `Aa-0` for `Covid-19`."""
    data, folded = words.data, lower.data
    for word in range(len(words.offsets) - 1):
        position, end = words.offsets[word], words.offsets[word + 1]
        whole, shape, previous, length, capitalized = 1, 1, -1, 0, False
        while position < end:
            point, position = decode(data, position)
            kind = np.int64(classes[point])
            capitalized |= length == 0 and kind == CAPITAL
            run = point if kind >= SYMBOL else kind
            if run != previous and kind != MARK:
                shape, previous = mix(shape, run), run
            whole, length = mix(whole, point), length + 1
        attributes[WORD, word], attributes[SHAPE, word] = whole, shape
        attributes[LENGTH, word], attributes[CAPITALIZED, word] = min(length, 12), capitalized
        start, end = lower.offsets[word], lower.offsets[word + 1]
        left, right, prefix, suffix = start, end, 1, 1
        for size in range(_AFFIXES):
            if left < end:
                point, left = decode(folded, left)
                right -= 1
                while is_continuation(folded[right]):
                    right -= 1
                prefix, suffix = mix(prefix, point), mix(suffix, decode(folded, right)[0])
            attributes[PREFIX_1 + size, word], attributes[SUFFIX_1 + size, word] = prefix, suffix
        while left < end:
            point, left = decode(folded, left)
            prefix = mix(prefix, point)
        attributes[LOWER, word] = prefix
