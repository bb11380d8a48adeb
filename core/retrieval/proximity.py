"""Where a query's terms stand in a document: side by side, near one another, or in its title."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordprior.core.arrays import Bools, Float32Matrix, Float32s, Int32Matrix, Int32s, Int64s
from wordprior.core.kernels import kernel
from wordprior.core.retrieval.index import Collection
from wordprior.core.text.terms import Tokens

WINDOW = 4  # terms that are not stop words
MOST_TERMS = 120  # of a query
MOST_WORDS = 20_000  # of a passage
_OTHER, _SKIPPED = 0, 1  # the slots of terms that are not in the query


class Placement(NamedTuple):
    """For each document, shares of the query from 0 to 1."""

    pairs: Float32s
    title: Float32s
    in_order: Bools
    """Whether every pair of the query's neighbours stands side by side, but for stop words."""


def placement(collection: Collection, sequence: Int32s, completions: Int32s, documents: Int64s) -> Placement:
    """`sequence` is the query's known terms, in order, and any of `completions` may follow them."""
    commonest = completions[np.argsort(collection.bm25.idf[completions])[:1]]
    sequence = np.append(sequence[:MOST_TERMS], commonest)
    terms = np.array(list(dict.fromkeys(sequence.tolist())), np.int32)
    slots = collection.lexicon.stop.astype(np.int8)
    slots[terms] = np.arange(2, 2 + len(terms))
    slots[completions] = slots[commonest]
    pair_of = np.full((2 + len(terms),) * 2, -1, np.int32)
    pair_of[slots[sequence[:-1]], slots[sequence[1:]]] = 0
    firsts, seconds = np.nonzero(pair_of == 0)
    pair_of[firsts, seconds] = np.arange(len(firsts))
    adjacent, near = np.zeros((2, len(documents), len(firsts)), np.float32)
    titled = np.zeros((len(documents), len(pair_of)), np.float32)
    _scan(collection.tokens, collection.lexicon.word_terms, slots, pair_of, documents, adjacent, near, titled)
    idf = collection.bm25.idf[terms]
    worth = np.minimum(idf[firsts - 2], idf[seconds - 2])
    pairs = (adjacent / (adjacent + 1) + near / (near + 1)) @ (worth / (2 * worth.sum()))
    return Placement(pairs, titled[:, 2:] @ (idf / idf.sum()), np.asarray(adjacent.all(axis=1)))


@kernel
def _scan(
    tokens: Tokens,
    word_terms: Int32s,
    slots: NDArray[np.int8],
    pair_of: Int32Matrix,
    documents: Int64s,
    adjacent: Float32Matrix,
    near: Float32Matrix,
    titled: Float32Matrix,
) -> None:
    words, offsets = tokens
    recent = np.zeros(WINDOW, np.int8)  # a ring of the last slots seen
    for row in range(len(documents)):
        for part in range(2):
            passage, seen = 2 * documents[row] + part, 0
            for position in range(offsets[passage], min(offsets[passage + 1], offsets[passage] + MOST_WORDS)):
                slot = slots[word_terms[words[position]]]
                if slot > _SKIPPED:
                    titled[row, slot] = max(titled[row, slot], 1 - part)
                    for distance in range(1, 1 + min(seen, WINDOW - 1)):
                        earlier = recent[(seen - distance) % WINDOW]
                        pair = pair_of[earlier, slot]
                        if pair >= 0 and distance == 1:
                            adjacent[row, pair] += 1
                        pair = pair if pair >= 0 else pair_of[slot, earlier]
                        if pair >= 0:
                            near[row, pair] += 1
                recent[seen % WINDOW] = slot
                seen += slot != _SKIPPED
