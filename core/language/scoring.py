"""How likely whole texts are."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bytes, Float64Matrix, Float64s, Int32s, Int64s
from wordprior.core.kernels import kernel
from wordprior.core.language.lexicon import NO_SPAN, Lexicon, Reading
from wordprior.core.language.model import AnyModel
from wordprior.core.language.stream import END, SPECIALS, UNKNOWN
from wordprior.core.language.unknown_words import spelling_logprob
from wordprior.core.parallel import in_parallel
from wordprior.core.text.strings import Strings
from wordprior.core.text.unicode import code_point_offsets, gather

# A quick model's block stays in the CPU's cache from tokenizing to scoring; a slow one's is worth a thread sooner.
_QUICK_BLOCK_BYTES = 1 << 17
_SLOW_BLOCK_BYTES = 1 << 14
_NEWLINE = ord("\n")


class Scores(NamedTuple):
    """An entry for each text."""

    logprob: Float64s
    tokens: Int64s
    unknown: Int64s
    spelling: Float64s
    """The logprob of the spellings of its unknown words, which `logprob` leaves out."""
    size: Int64s
    """In bytes of UTF-8."""

    def total(self) -> "Scores":
        """The same for all the texts as one."""
        return Scores(*(column.sum(keepdims=True) for column in self))

    def perplexity(self) -> Float64s:
        """NaN where there are no tokens, as is `bits_per_byte`."""
        with np.errstate(all="ignore"):
            return np.exp(-self.logprob / self.tokens)

    def bits_per_byte(self) -> Float64s:
        return -(self.logprob + self.spelling) / math.log(2) / np.where(self.tokens > 0, self.size, np.nan)


class Details(NamedTuple):
    """An entry for each token of the texts, one text after another."""

    ids: Int32s
    words: list[str]
    """As the text wrote them."""
    logprobs: Float64s
    starts: Int64s
    ends: Int64s
    """In code points. A sentence's end has no width, and lies where its last word ends."""
    matched: Int32s | None


def score(model: AnyModel, texts: Strings) -> Scores:
    """Scores each text as one document."""
    data, offsets = texts
    block_bytes = _SLOW_BLOCK_BYTES if model.reach is None else _QUICK_BLOCK_BYTES
    if len(data) <= block_bytes:
        return _score_block(model, texts)
    marks = np.arange(block_bytes, len(data), block_bytes)
    if model.reach is None or np.diff(offsets).max() <= block_bytes:
        return _score_blocks(model, texts, marks)
    # Sentences are independent, so long texts are cut at line breaks and their pieces summed.
    cuts = np.setdiff1d(line_starts(data, marks), offsets)
    pieces = _score_blocks(model, Strings(data, np.insert(offsets, np.searchsorted(offsets, cuts), cuts)), marks)
    first_pieces = np.arange(texts.size) + np.searchsorted(cuts, offsets[:-1])
    return Scores(*(np.add.reduceat(column, first_pieces) for column in pieces))


def score_in_detail(model: AnyModel, texts: Strings) -> tuple[Scores, Details]:
    reading = model.lexicon.read(texts)
    (ids, documents), spans, sources = reading
    logprobs = model.logprobs(reading.stream).astype(np.float64)
    is_end = sources == NO_SPAN
    ends = np.empty(len(ids), np.int64)
    ends[is_end], ends[~is_end] = spans.ends[spans.sentences[1:] - 1], spans.ends[sources[~is_end]]
    starts = np.where(is_end, ends, spans.starts[sources])
    words = [word or SPECIALS[END] for word in gather(texts.data, starts, ends).to_list()]
    offsets = (code_point_offsets(texts, documents, positions) for positions in (starts, ends))
    details = Details(ids, words, logprobs, next(offsets), next(offsets), model.matched(reading.stream))
    return _scores(model.lexicon, texts, reading, logprobs), details


def unknown_words(lexicon: Lexicon, texts: Strings, reading: Reading) -> tuple[Int64s, Float64s]:
    """How many words of each text are unknown, and the logprob of their spellings."""
    stream, spans, sources = reading
    return _spell_unknown(lexicon.byte_bigrams, texts.data, spans.starts, spans.ends, sources, *stream)


def _score_blocks(model: AnyModel, texts: Strings, marks: Int64s) -> Scores:
    edges = sorted({0, *np.searchsorted(texts.offsets, marks).tolist(), texts.size})
    blocks = in_parallel(lambda block: _score_block(model, texts.between(*block)), list(pairwise(edges)))
    return Scores(*map(np.concatenate, zip(*blocks, strict=True)))


def _score_block(model: AnyModel, texts: Strings) -> Scores:
    reading = model.lexicon.read(texts)
    return _scores(model.lexicon, texts, reading, model.logprobs(reading.stream).astype(np.float64, copy=False))


def _scores(lexicon: Lexicon, texts: Strings, reading: Reading, logprobs: Float64s) -> Scores:
    documents, offsets = reading.stream.documents, texts.offsets
    totals, tokens = sum_runs(logprobs, documents[:-1], documents[1:]), documents[1:] - documents[:-1]
    return Scores(totals, tokens, *unknown_words(lexicon, texts, reading), offsets[1:] - offsets[:-1])


@kernel
def sum_runs(values: Float64s, starts: Int64s, ends: Int64s) -> Float64s:
    sums = np.empty(len(starts))
    for run in range(len(starts)):
        total = 0.0
        for position in range(starts[run], ends[run]):
            total += values[position]
        sums[run] = total
    return sums


@kernel
def _spell_unknown(
    bigrams: Float64Matrix, data: Bytes, starts: Int64s, ends: Int64s, sources: Int32s, ids: Int32s, documents: Int64s
) -> tuple[Int64s, Float64s]:
    counts, logprobs = np.empty(len(documents) - 1, np.int64), np.empty(len(documents) - 1)
    for document in range(len(counts)):
        count, logprob = 0, 0.0
        for token in range(documents[document], documents[document + 1]):
            if ids[token] == UNKNOWN:
                count += 1
                logprob += spelling_logprob(bigrams, data, starts[sources[token]], ends[sources[token]])
        counts[document], logprobs[document] = count, logprob
    return counts, logprobs


@kernel
def line_starts(data: Bytes, marks: Int64s) -> Int64s:
    """For each of ascending positions, where the next line starts, or else where the data ends."""
    starts, position = np.empty(len(marks), np.int64), 0
    for mark in range(len(marks)):
        position = max(position, marks[mark])
        while position < len(data) and data[position - 1] != _NEWLINE:
            position += 1
        starts[mark] = position
    return starts
