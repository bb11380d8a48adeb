"""What it costs to spell out a word that a model lacks.

Scoring it as `<unk>` alone would flatter small vocabularies and junk: a megabyte of noise would be one cheap token.
"""

import numpy as np

from wordprior.core.arrays import Bytes, Float64Matrix, Int64s
from wordprior.core.kernels import kernel, lean_inlined
from wordprior.core.text.strings import Strings

_EDGE = 256  # stands before a word's first byte and after its last
_SYMBOLS = 257
_LONGEST_WORD = 32  # in bytes; past it every byte is equally likely, or a blob of one letter would come cheap
_PRIOR_WEIGHT = 8.0


@kernel
def _count_pairs(data: Bytes, offsets: Int64s, counts: Float64Matrix) -> None:
    for word in range(len(offsets) - 1):
        previous = _EDGE
        for position in range(offsets[word], offsets[word + 1]):
            counts[previous, data[position]] += 1
            previous = data[position]
        counts[previous, _EDGE] += 1


def byte_bigrams(words: Strings) -> Float64Matrix:
    """ln P(byte | the byte before), learnt from each word once, since new words resemble the rare ones."""
    counts = np.zeros((_SYMBOLS, _SYMBOLS))
    _count_pairs(*words, counts)
    singles = counts.sum(axis=0) + 0.5
    smoothed = counts + _PRIOR_WEIGHT * singles / singles.sum()
    bigrams: Float64Matrix = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return bigrams


@lean_inlined
def spelling_logprob(bigrams: Float64Matrix, data: Bytes, start: int, end: int) -> float:
    """ln P(these bytes, and no more | an unknown word)."""
    logprob, previous = 0.0, _EDGE
    for position in range(start, min(end, start + _LONGEST_WORD)):
        logprob += bigrams[previous, data[position]]
        previous = data[position]
    beyond = end - start - _LONGEST_WORD
    return float(logprob + (bigrams[previous, _EDGE] if beyond < 0 else -(beyond + 1) * np.log(_SYMBOLS)))
