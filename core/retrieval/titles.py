"""Recognizes a query that is some document's whole title."""

import numpy as np

from wordprior.core.arrays import UInt64s
from wordprior.core.kernels import kernel
from wordprior.core.text.terms import Tokens


@kernel
def fingerprints(tokens: Tokens, step: int) -> UInt64s:
    """A hash of every `step`th text's sequence of words."""
    words, offsets = tokens
    hashes = np.zeros((len(offsets) - 1) // step, np.uint64)
    for text in range(len(hashes)):
        for position in range(offsets[step * text], offsets[step * text + 1]):
            mixed = (hashes[text] ^ np.uint64(words[position] + 2)) * np.uint64(0x9E3779B97F4A7C15)
            hashes[text] = mixed ^ (mixed >> np.uint64(29))
    return hashes
