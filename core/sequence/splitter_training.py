"""Learns where tokens begin from sentences' raw text, or from a likely raw text when the corpus has only tokens."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
import regex

from wordprior.core.sequence.crf import Examples, Schedule, fit_crf
from wordprior.core.sequence.features import packed, sheet_of
from wordprior.core.sequence.lexicon import folds_of
from wordprior.core.sequence.splitter import ANY_ORDER, TEMPLATES, Splitter, characters_of
from wordprior.core.sequence.tagged import Sentence, Tagged, flattened
from wordprior.core.text.strings import strings_from
from wordprior.core.text.unicode import UNSPACED, character_classes, lowercased
from wordprior.core.text.vocabulary import distinct, vocabulary_of
from wordprior.core.training import Progress

Chunk = tuple[str, ...]

_FOLDS = 10
_MOST_TOKENS = 250_000
_SCHEDULE = Schedule(epochs=4, most_epochs=25, rate=0.3, dropout=0.15)
_LEANS_LEFT = regex.compile(r"(?:[\p{Pe}\p{Pf}\p{Terminal_Punctuation}%…]+|-|(?:[nN]?['’])\p{L}{1,3})")
_LEANS_RIGHT = regex.compile(r"(?:[\p{Ps}\p{Pi}¿¡-]|\p{L}{1,6}['’])")
_WIDE = regex.compile(r"[\u3000-\u303f\uff00-\uffef]")


def learn_splitter(sentences: list[Sentence], tagged: Tagged, seed: int, progress: Progress) -> Splitter:
    """As in the tagger, each fold sees only the words of the others."""
    progress("Learning to split text", 0)
    lower, folded = distinct(lowercased(tagged.words))
    words, folds = vocabulary_of(lower), folds_of(tagged.sentences, _FOLDS)
    occurs = np.zeros((_FOLDS, words.size), np.bool_)
    occurs[np.repeat(folds, np.diff(tagged.sentences)), folded[tagged.tokens]] = True
    by_fold = _examples(sentences, folds.tolist(), len(tagged.tokens) // _MOST_TOKENS + 1)
    described, labels = [], []
    for fold, chunks in enumerate(by_fold):
        described.append(characters_of(strings_from(list(map("".join, chunks))), words, occurs.sum(0) > occurs[fold]))
        labels.append(np.isin(described[-1].starts, flattened(list(map(list, chunks)))[0].offsets))
    attributes = np.hstack(
        [*(part.sheet.attributes[:, :-1] for part in described), described[0].sheet.attributes[:, -1:]]
    )
    offsets = np.cumsum([0, *np.concatenate([np.diff(part.chunks) for part in described]).tolist()])
    sheet = sheet_of(attributes, np.arange(offsets[-1], dtype=np.int32), offsets)
    head_starts = np.vstack([part.head_starts for part in described])
    examples = Examples(sheet, np.concatenate(labels).astype(np.int32), offsets, head_starts)
    return Splitter(words, *fit_crf(examples, packed(TEMPLATES), ANY_ORDER, _SCHEDULE, seed, progress))


def _examples(sentences: list[Sentence], folds: list[int], stride: int) -> list[list[Chunk]]:
    """The chunks by the fold in which they first occur. One that is common is repeated, but only a few times."""
    has_raw_text = any(sentence.text != " ".join(sentence.tokens) for sentence in sentences)
    counts: Counter[Chunk] = Counter()
    seen_by = [0] * (_FOLDS + 1)
    for sentence, fold in zip(sentences[::stride], folds[::stride], strict=True):
        tokens, spaced = " ".join(sentence.tokens).split(), sentence.text.split()
        aligned = has_raw_text and "".join(tokens) == "".join(spaced)
        counts.update(_as_written(tokens, spaced) if aligned else _as_likely(tokens))
        seen_by[fold + 1] = len(counts)
    tallies, bounds = list(counts.items()), pairwise(accumulate(seen_by, max))
    by_fold = [[chunk for chunk, count in tallies[low:high] for _ in range(count.bit_length())] for low, high in bounds]
    by_fold[0].append(("a",))  # so that there is an example even if every token is blank
    return by_fold


def _as_written(tokens: list[str], spaced: list[str]) -> Iterator[Chunk]:
    spaces, first = set(accumulate(map(len, spaced))), 0
    for count, end in enumerate(accumulate(map(len, tokens)), 1):
        if end in spaces:
            yield tuple(tokens[first:count])
            first = count


def _as_likely(tokens: list[str]) -> Iterator[Chunk]:
    """Closes up punctuation, clitics such as `n't` and `l'`, and scripts that are written without spaces."""
    first = 0
    for count, (left, right) in enumerate(pairwise(map(_leanings, tokens)), 1):
        if not (left[1] or right[0]):
            yield tuple(tokens[first:count])
            first = count
    if tokens:
        yield tuple(tokens[first:])


@lru_cache(maxsize=1 << 16)
def _leanings(token: str) -> tuple[bool, bool]:
    """Whether the token is written against the one before it, and against the one after it."""
    first, last = (character_classes()[ord(edge)] == UNSPACED or _WIDE.match(edge) for edge in (token[0], token[-1]))
    return bool(first or _LEANS_LEFT.fullmatch(token)), bool(last or _LEANS_RIGHT.fullmatch(token))
