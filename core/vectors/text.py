"""A corpus as the running words that vectors are learnt from."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Int32s, Int64s, offsets_of
from wordprior.core.errors import InputError
from wordprior.core.text.strings import Strings
from wordprior.core.text.terms import Lexicon, learn_lexicon

MAX_WORDS = 500_000
_SUBSAMPLING = 1e-4
_COMMON_ENOUGH = 200  # no word rarer than this is thinned out, which spares a small corpus


class RunningText(NamedTuple):
    """Document i is `words[offsets[i]:offsets[i + 1]]`, with the rare words taken out."""

    words: Int32s
    offsets: Int64s
    counts: Int64s
    presence: Float32s
    """The share of each word's occurrences that count: √(threshold / frequency), at most 1 (Mikolov et al. 2013)."""


def read_running_text(texts: Strings, min_count: int | None, most: int = MAX_WORDS) -> tuple[Lexicon, RunningText]:
    """Keeps the `most` commonest words that occur `min_count` times: by default 5, or fewer in a small corpus."""
    lexicon, tokens = learn_lexicon(texts)
    terms = lexicon.word_terms[tokens.ids]
    counts = term_counts(lexicon)
    least = min_count or min(5, 1 + len(terms) // 5000)
    kept = counts >= least
    kept[np.argsort(-counts, kind="stable")[most:]] = False
    remaining = kept[terms]
    words, offsets = (
        (np.cumsum(kept, dtype=np.int32) - 1)[terms[remaining]],
        offsets_of(remaining.view(np.uint8))[tokens.offsets],
    )
    if kept.sum() < 2 or np.diff(offsets).max(initial=0) < 2:
        raise InputError(
            f"Too few words that occur {least} or more times stand side by side in a document. "
            "Add running text, or lower `min_count`."
        )
    threshold = max(_SUBSAMPLING * len(words), _COMMON_ENOUGH)
    presence = np.minimum(np.sqrt(threshold / counts[kept]), 1).astype(np.float32)
    return lexicon.keeping(kept), RunningText(words, offsets, counts[kept], presence)


def term_counts(lexicon: Lexicon) -> Int64s:
    return np.bincount(lexicon.word_terms, lexicon.word_counts, lexicon.size).astype(np.int64)
