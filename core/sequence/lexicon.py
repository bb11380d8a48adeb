"""What a tagger knows of a word by itself: how it is spelt, and which tags it had in training."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Int32Matrix, Int32s, Int64s, offsets_of, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel
from wordprior.core.sequence.features import Int64Matrix, Sheet, Template, mix, sheet_of
from wordprior.core.sequence.tagged import Tagged
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import CAPITAL, MARK, SYMBOL, character_classes, decode, is_continuation, lowercased
from wordprior.core.text.vocabulary import Interner, Vocabulary, find, look_up, vocabulary_of

# The attributes. Those of the tags come from the word as it is written, from it in any letter case, and from the
# longest known words that it begins and ends with: `blog` in `blogs`, and `Haus` in `Baumhaus`.
TAGS, LIKELIEST, FOLDED_TAGS, FOLDED_LIKELIEST, STEM_TAGS, ROOT_TAGS = range(6)
WORD, LOWER, SHAPE, LENGTH, CAPITALIZED, ENDING, BEGINNING = range(6, 13)
_AFFIXES = 5
PREFIX_1, PREFIX_2, PREFIX_3, PREFIX_4, PREFIX_5 = range(13, 13 + _AFFIXES)
SUFFIX_1, SUFFIX_2, SUFFIX_3, SUFFIX_4, SUFFIX_5 = range(13 + _AFFIXES, 13 + 2 * _AFFIXES)
ATTRIBUTES = SUFFIX_5 + 1

OWN_TEMPLATES: list[Template] = [
    *(((attribute, 0),) for attribute in (TAGS, FOLDED_LIKELIEST, SHAPE, *range(PREFIX_1, ATTRIBUTES))),
    ((FOLDED_TAGS, 0), (CAPITALIZED, 0)),
    ((SUFFIX_2, 0), (CAPITALIZED, 0)),
    ((SHAPE, 0), (LENGTH, 0)),
    ((STEM_TAGS, 0), (ENDING, 0)),
    ((STEM_TAGS, 0), (CAPITALIZED, 0)),
    ((ROOT_TAGS, 0), (BEGINNING, 0)),
    ((ROOT_TAGS, 0), (CAPITALIZED, 0)),
]
"""The features of a word by itself that it can share with words never seen."""

_FOLDS = 40
_GRADES = (0.45, 0.6, 0.75, 0.9, 0.97)
_BEYOND = -1
_SHORTEST_RELATIVE = 3
"""In bytes: three Latin letters, or one Chinese character."""
_LONGEST_AFFIX = 12
_LEAST_SHARE = 0.05


class Described(NamedTuple):
    """Some words' attributes, and their ids in a lexicon as they are written and in lower case."""

    attributes: Int64Matrix
    written: Int32s
    folded: Int32s


@stored("tag-lexicon")
class Lexicon(NamedTuple):
    forms: Vocabulary
    """The words of the training data, and the same in lower case."""
    classes: Int64Matrix
    """The attributes before STEM_TAGS, by form. The last column is for unknown ones, and is zero."""

    def check(self) -> None:
        require(self.classes.shape == (STEM_TAGS, self.forms.size + 1), "the lexicon's shape")

    def ids(self, words: Strings) -> Int32s:
        return look_up(self.forms, *words.spans)

    def describe(self, words: Strings) -> Described:
        lower = lowercased(words)
        (attributes, relatives), written, folded = (
            _spellings(words, lower, self.forms),
            self.ids(words),
            self.ids(lower),
        )
        attributes[STEM_TAGS:WORD, :-1] = self.classes[FOLDED_LIKELIEST].take(relatives)
        attributes[:FOLDED_TAGS, :-1] = self.classes[:FOLDED_TAGS].take(written, axis=1)
        attributes[FOLDED_TAGS:STEM_TAGS, :-1] = self.classes[FOLDED_TAGS:].take(folded, axis=1)
        return Described(attributes, written, folded)


def folds_of(sentences: Int64s, folds: int) -> Int64s:
    """Each sentence's fold. Folds are contiguous, since the words of one document repeat."""
    return sentences[:-1] * folds // int(sentences[-1])


def learn_lexicon(tagged: Tagged, tags: int) -> tuple[Lexicon, Sheet]:
    """The lexicon, and the training data as it would look were it new: each fold has only the others' lexicon.

    Otherwise the lexicon would never be wrong or silent in training, and would be trusted blindly.
    """
    interner, lower = Interner(), lowercased(tagged.words)
    written, folded = (interner.add(*words.spans) for words in (tagged.words, lower))
    folds = np.repeat(folds_of(tagged.sentences, _FOLDS), np.diff(tagged.sentences))
    cells, columns = np.unique(folds * tagged.words.size + tagged.tokens, return_inverse=True)
    cell_words, bounds = cells % tagged.words.size, folds.searchsorted(np.arange(_FOLDS + 1))
    vocabulary = vocabulary_of(interner.words())
    spellings, relatives = _spellings(tagged.words, lower, vocabulary)
    attributes = spellings.take(np.append(cell_words, -1), axis=1)
    classes = np.zeros((STEM_TAGS, interner.count + 1), np.int64)
    for row, forms in ((TAGS, written), (FOLDED_TAGS, folded)):
        pairs, pair_of = np.unique(forms[tagged.tokens] * np.int64(tags) + tagged.tags, return_inverse=True)
        offsets, counts = offsets_of(np.bincount(pairs // tags, minlength=interner.count)), np.bincount(pair_of)
        tally, grading = (offsets, pairs % tags), row == TAGS
        _classify(*tally, counts, np.arange(interner.count, dtype=np.int32), grading, classes[row], classes[row + 1])
        for start, end in pairwise(np.unique(bounds)):
            others = counts - np.bincount(pair_of[start:end], minlength=len(pairs))
            inside = slice(columns[start:end].min(), columns[start:end].max() + 1)
            words, unwanted = cell_words[inside], np.empty_like(cell_words[inside])
            _classify(*tally, others, forms[words], grading, attributes[row, inside], attributes[row + 1, inside])
            for attribute, relative in zip(
                (STEM_TAGS, ROOT_TAGS), relatives if row == FOLDED_TAGS else (), strict=False
            ):
                _classify(*tally, others, relative[words], grading, unwanted, attributes[attribute, inside])
    return Lexicon(vocabulary, classes), sheet_of(attributes, columns.astype(np.int32), tagged.sentences)


@lean_kernel
def _classify(
    offsets: Int64s, tags: Int64s, counts: Int64s, forms: Int32s, grading: bool, usual: Int64s, likeliest: Int64s
) -> None:
    """Hashes of each form's usual tags, and of its likeliest tag with a grade of how sure that is; 0 if it has none."""
    for at in range(len(forms)):
        entries = range(offsets[forms[at]], offsets[forms[at] + 1])  # empty for −1
        usual[at], likeliest[at], most, total = 0, 0, 0, 0
        for entry in entries:
            total += counts[entry]
            if counts[entry] > most:
                most, likeliest[at] = counts[entry], tags[entry] + 1
        for entry in entries:
            if counts[entry] > _LEAST_SHARE * most:
                usual[at] = mix(usual[at], tags[entry] + 1)
        for grade in _GRADES:
            if grading and most >= grade * (total + 1):
                likeliest[at] = mix(likeliest[at], 0)


def _spellings(words: Strings, lower: Strings, forms: Vocabulary) -> tuple[Int64Matrix, Int32Matrix]:
    """The attributes from WORD on, and the forms that are the words' stems and roots, or −1."""
    attributes, relatives = np.zeros((ATTRIBUTES, words.size + 1), np.int64), np.full((2, words.size), -1, np.int32)
    attributes[:, -1] = _BEYOND
    _spell(words, lower, character_classes(), attributes)
    _find_relatives(lower, forms, relatives, attributes)
    return attributes, relatives


@lean_kernel
def _find_relatives(lower: Strings, forms: Vocabulary, relatives: Int32Matrix, attributes: Int64Matrix) -> None:
    """Takes letters off each end until a known word is left. ENDING and BEGINNING are what was taken."""
    data, offsets = lower
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        for side in range(2):
            affix = 0
            for taken in range(1, min(_LONGEST_AFFIX, end - start - _SHORTEST_RELATIVE) + 1):
                cut = start + taken if side else end - taken
                affix = mix(affix, data[cut - side])
                if not is_continuation(data[cut]):
                    relatives[side, word] = find(forms, data, cut if side else start, end if side else cut)
                    if relatives[side, word] >= 0:
                        attributes[ENDING + side, word] = affix
                        break


@lean_kernel
def _spell(words: Strings, lower: Strings, classes: Bytes, attributes: Int64Matrix) -> None:
    """A word's shape is its runs of capitals, letters and digits, with its symbols: `Aa-0` for `Covid-19`."""
    data, folded = words.data, lower.data
    for word in range(len(words.offsets) - 1):
        position, end = words.offsets[word], words.offsets[word + 1]
        whole, shape, previous, length, capitalized = 1, 1, -1, 0, False
        while position < end:
            point, position = decode(data, position)
            kind = classes[point]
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
