"""Splits raw text as a tagger's training data was split.

A CRF decides, character by character, where tokens begin in each chunk of text between spaces. It starts from the
opinion of the `words` tokenizer, and learns how the corpus differs: `do|n't`, `e|-|mail`, or Chinese words.
"""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Bytes, Float32Matrix, Float64Matrix, Int32s, Int64s, offsets_of
from wordprior.core.bundle import stored
from wordprior.core.kernels import lean_kernel
from wordprior.core.parallel import in_parallel
from wordprior.core.sequence.features import Int64Matrix, Sheet, Template, Weights, mix, require_edges, sheet_of
from wordprior.core.sequence.trellis import chain, pieces
from wordprior.core.sequence.viterbi import best_paths
from wordprior.core.text.strings import Strings
from wordprior.core.text.tokenizers import tokenize
from wordprior.core.text.unicode import MARK, SYMBOL, character_classes, decode, gather, lowercased
from wordprior.core.text.vocabulary import Vocabulary, distinct, find

# The attributes of a character. HEAD is all of the chunk before it, and TAIL is the rest. The last three are the
# lengths of the longest known words that begin at it, end just before it, and run across the cut before it.
CHARACTER, KIND, USUAL, HEAD, TAIL, BEGINS, ENDS, ACROSS = range(8)
ATTRIBUTES = 8
TEMPLATES: list[Template] = [
    *(((CHARACTER, offset),) for offset in (-2, -1, 0, 1)),
    *(((CHARACTER, offset), (CHARACTER, offset + 1)) for offset in (-2, -1, 0)),
    *(((CHARACTER, offset), (CHARACTER, offset + 1), (CHARACTER, offset + 2)) for offset in (-2, -1, 0)),
    ((KIND, -1), (KIND, 0), (USUAL, 0)),
    ((KIND, -2), (KIND, -1), (KIND, 0)),
    ((KIND, -1), (KIND, 0), (KIND, 1)),
    ((HEAD, 0), (KIND, 0)),
    ((TAIL, 0), (KIND, -1)),
    ((HEAD, 0), (TAIL, 0)),
    ((BEGINS, 0), (ENDS, 0), (ACROSS, 0)),
    ((ACROSS, 0), (KIND, -1), (KIND, 0)),
    ((BEGINS, 0), (CHARACTER, 0)),
    ((ENDS, 0), (CHARACTER, -1)),
    ((BEGINS, 0), (KIND, -1), (KIND, 0)),
    ((ENDS, 0), (KIND, -1), (KIND, 0)),
]
ANY_ORDER = np.ones((3, 2), np.bool_)
_HEAD_START = 6.0
_LONGEST_WORD = 24
_MOST_PIECES = 6
_BYTES_IN_A_PIECE = 50_000


class Characters(NamedTuple):
    """Those of some chunks."""

    sheet: Sheet
    head_starts: Float32Matrix
    """The scores of no cut and of a cut before each, until the corpus says otherwise."""
    starts: Int64s
    """In bytes."""
    chunks: Int64s


class Split(NamedTuple):
    """Tokens as ranges of the texts' bytes, and the offsets of the texts and of their sentences into them."""

    starts: Int64s
    ends: Int64s
    texts: Int64s
    sentences: Int64s


@stored("splitter")
class Splitter(NamedTuple):
    words: Vocabulary
    """In lower case."""
    weights: Weights
    edges: Float64Matrix

    def check(self) -> None:
        self.weights.require_fit(ATTRIBUTES, 2)
        require_edges(self.edges, ANY_ORDER)

    def split(self, texts: Strings) -> Split:
        spans = tokenize(texts, "words")
        opens = np.ones(len(spans.starts) + 1, np.bool_)
        opens[1:-1] = spans.starts[1:] > spans.ends[:-1]
        opens[spans.sentences] = True
        chunk_starts, chunk_ends = spans.starts[opens[:-1]], spans.ends[opens[1:]]
        chunks, ids = distinct(gather(texts.data, chunk_starts, chunk_ends))
        shares = in_parallel(lambda piece: self._cuts(chunks, *piece), pieces(chunks.offsets, _BYTES_IN_A_PIECE))
        cuts = np.concatenate([*shares, chunks.offsets[-1:]])
        first_cuts = cuts.searchsorted(chunks.offsets)
        counts = np.diff(first_cuts)[ids]
        offsets = offsets_of(counts)
        index = np.arange(offsets[-1]) + np.repeat(first_cuts[ids] - offsets[:-1], counts)
        shift = np.repeat(chunk_starts - chunks.offsets[ids], counts)
        sentences = offsets[np.flatnonzero(opens).searchsorted(spans.sentences)]
        return Split(cuts[index] + shift, cuts[index + 1] + shift, sentences[spans.documents], sentences)

    def _cuts(self, chunks: Strings, first: int, last: int) -> Int64s:
        """The bytes at which the tokens of these chunks begin."""
        found = characters_of(chunks.between(first, last), self.words, np.ones(self.words.size, np.bool_))
        nodes = (self.weights.scores(found.sheet) + found.head_starts).astype(np.float64)
        nodes[found.sheet.attributes[KIND, :-1] == MARK, 1] = -np.inf
        nodes[found.chunks[:-1]] = -np.inf, 0
        [labels], _ = best_paths(chain(found.chunks, nodes, np.arange(len(nodes)), self.edges))
        return np.asarray(found.starts[labels == 1] + chunks.offsets[first])


def _character_starts(data: Bytes) -> Int64s:
    return np.flatnonzero((data & 0xC0) != 0x80)


def characters_of(chunks: Strings, words: Vocabulary, known: Bools) -> Characters:
    """`known` says which of the words count."""
    starts, lower = _character_starts(chunks.data), lowercased(chunks)
    offsets, usual = starts.searchsorted(chunks.offsets), np.zeros(len(chunks.data), np.bool_)
    usual[tokenize(chunks, "words").starts] = True
    attributes = np.zeros((ATTRIBUTES, len(starts) + 1), np.int64)
    attributes[USUAL, :-1], attributes[:, -1] = usual[starts], -1
    lower_starts = np.append(_character_starts(lower.data), len(lower.data))
    _describe(chunks.data, starts, lower.data, lower_starts, offsets, character_classes(), attributes)
    _match_words(lower.data, lower_starts, offsets, words, known, attributes)
    head_starts = np.zeros((len(starts), 2), np.float32)
    head_starts[:, 1] = np.where(attributes[USUAL, :-1], _HEAD_START, -_HEAD_START)
    columns: Int32s = np.arange(len(starts), dtype=np.int32)
    return Characters(sheet_of(attributes, columns, offsets), head_starts, starts, offsets)


@lean_kernel
def _describe(
    data: Bytes, starts: Int64s, lower: Bytes, lower_starts: Int64s, chunks: Int64s, classes: Bytes, found: Int64Matrix
) -> None:
    for chunk in range(len(chunks) - 1):
        head, tail = 0, 0
        for at in range(chunks[chunk], chunks[chunk + 1]):
            point = decode(data, starts[at])[0]
            found[KIND, at] = point + 256 if classes[point] >= SYMBOL else classes[point]
            found[CHARACTER, at], found[HEAD, at] = decode(lower, lower_starts[at])[0], head
            head = mix(head, found[CHARACTER, at])
        for at in range(chunks[chunk + 1] - 1, chunks[chunk] - 1, -1):
            found[TAIL, at] = tail = mix(tail, found[CHARACTER, at])


@lean_kernel
def _match_words(
    lower: Bytes, starts: Int64s, chunks: Int64s, words: Vocabulary, known: Bools, found: Int64Matrix
) -> None:
    """Tries the words that begin at a usual cut, and those that run to the chunk's end. Long ones are all alike."""
    for chunk in range(len(chunks) - 1):
        last = chunks[chunk + 1]
        for start in range(chunks[chunk], last):
            crossed = 0
            for end in range(start + 1 if found[USUAL, start] else last, min(last, start + _LONGEST_WORD) + 1):
                word = find(words, lower, starts[start], starts[end])
                if word >= 0 and known[word]:
                    length = min(end - start, 5) + 5 * ((start == chunks[chunk]) + (end == last))
                    found[BEGINS, start] = length
                    if end < last:
                        found[ENDS, end] = max(found[ENDS, end], length)
                    for inside in range(start + 1, end):
                        found[ACROSS, inside] = max(found[ACROSS, inside], length)
                crossed += end < last and found[USUAL, end] == 1
                if crossed == _MOST_PIECES:
                    break
