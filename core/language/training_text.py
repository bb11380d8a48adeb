"""From a corpus to a lexicon and a stream, a block of text at a time."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Float64s, Int32s, Int64s, offsets_of
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.kernels import kernel
from wordprior.core.language.lexicon import Lexicon, lexicon_of, reading_of
from wordprior.core.language.stream import END, FIRST_WORD, SPECIALS, UNKNOWN, Stream, joined
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.text.strings import Strings, strings_from, strings_from_arrow
from wordprior.core.text.tokenizers import TokenizerName, tokenize
from wordprior.core.text.unicode import lowercased
from wordprior.core.text.vocabulary import Interner

_BLOCK_BYTES = 1 << 19
_MOST_COUNT = 10**12


class TrainingText(NamedTuple):
    lexicon: Lexicon
    stream: Stream
    """Every row once, whatever its weight. Rows that continue one another make one document."""
    rows: Int64s
    """The offsets of the corpus's rows into the stream: `min_documents` counts these."""
    weights: Int64s | None
    """In a frequency list, how many times each row occurred (1 or more)."""

    def repeated(self, most_tokens: int = 2_000_000) -> Stream:
        """For a trainer that cannot weigh rows: the stream with each row as often as it occurred, shuffled.

        Weights are scaled down alike so that the copies add no more than `most_tokens`.
        """
        if self.weights is None:
            return self.stream
        lengths, extra = np.diff(self.rows), self.weights - 1.0
        scale = min(1.0, most_tokens / max(float(extra @ lengths), 1.0))
        copies = np.where(lengths > 0, 1 + np.floor(extra * scale), 0).astype(np.int64)
        order = np.random.default_rng(0).permutation(np.repeat(np.arange(len(lengths)), copies))
        documents = offsets_of(lengths[order])
        positions = np.repeat(self.rows[order] - documents[:-1], lengths[order]) + np.arange(documents[-1])
        return Stream(self.stream.ids[positions], documents)


def training_text(
    corpus: Corpus, tokenizer: TokenizerName = "words", lowercase: bool = False, min_documents: int = 1
) -> TrainingText:
    """Reads a corpus. A word that fewer than `min_documents` rows hold becomes `<unk>`."""
    weights = _weights(corpus)
    if weights is not None:
        corpus, weights = Corpus(corpus.table.filter(weights > 0)), weights[weights > 0]
    (ids, rows), written = _number_tokens(corpus, tokenizer)
    if len(ids) == 0:
        raise InputError("The corpus holds no words. Upload some text, or check which column is read as the text.")

    words, word_of = _distinct(lowercased(written)) if lowercase else (written, np.arange(written.size, dtype=np.int32))
    word_of[FIRST_WORD:][word_of[FIRST_WORD:] < FIRST_WORD] = UNKNOWN  # `<S>` is no marker
    row_weights = np.ones(len(corpus)) if weights is None else weights.astype(np.float64)
    counts, holders, within = _tally(ids, rows, row_weights, word_of, words.size)
    is_kept = (holders >= min_documents) | (np.arange(words.size) < FIRST_WORD)
    kept = np.flatnonzero(is_kept)
    if len(kept) == FIRST_WORD and min_documents > 1:
        raise InputError(f"No word occurs in {min_documents} documents. Lower min_documents, or add documents.")
    counts[UNKNOWN] += counts[~is_kept].sum()

    totals = np.minimum(counts[kept], 2.0**62).astype(np.int64)
    lexicon, kept_ids = lexicon_of(words.take(kept), tokenizer, lowercase, totals)
    id_of = np.full(words.size, UNKNOWN, np.int32)
    id_of[kept] = kept_ids
    id_of = id_of[word_of]
    if lowercase:
        openers = ids[Stream(ids, rows).sentences()[:-1]]
        is_capitalized = pc.match_substring_regex(written.to_arrow(), r"^\p{Lu}").to_numpy(zero_copy_only=False)
        forms = _usual_forms(lexicon, written, id_of, within)
        lexicon = replace(lexicon, forms=forms, capitalizes=bool(is_capitalized[openers].mean() > 0.5))
    _renumber(ids, id_of)
    return TrainingText(lexicon, Stream(ids, _documents(corpus, rows)), rows, weights)


def encode_corpus(lexicon: Lexicon, corpus: Corpus) -> Stream:
    """Another corpus, such as one for validation, in a lexicon's ids. Each row counts once."""
    ids, rows = joined(in_parallel(lambda block: lexicon.encode(block.texts()), _cut(corpus, _text_offsets(corpus))))
    return Stream(ids, _documents(corpus, rows))


def _text_offsets(corpus: Corpus) -> Int64s:
    return offsets_of(pc.binary_length(corpus.table["text"]).to_numpy())


def _cut(corpus: Corpus, offsets: Int64s, first: int = 0, last: int | None = None) -> list[Corpus]:
    """Rows `first` up to `last`, in blocks small enough to stay in the CPU's cache."""
    last = len(corpus) if last is None else last
    cuts = np.searchsorted(offsets, np.arange(offsets[first], offsets[last], _BLOCK_BYTES)[1:])
    edges = sorted({first, *cuts.tolist(), last})
    return [Corpus(corpus.table.slice(start, end - start)) for start, end in pairwise(edges)]


def _documents(corpus: Corpus, rows: Int64s) -> Int64s:
    starts_document = np.append(~corpus.continues(), True)
    starts_document[0] = True
    documents: Int64s = rows[starts_document]
    return documents


def _number_tokens(corpus: Corpus, tokenizer: TokenizerName) -> tuple[Stream, Strings]:
    """A stream with a document for each row, and its words as written: the specials, then in order of appearance."""
    offsets = _text_offsets(corpus)

    def number_share(share: tuple[int, int]) -> tuple[list[Stream], Strings]:
        interner, streams = Interner(), []
        interner.add(*strings_from(SPECIALS).spans)
        for block in _cut(corpus, offsets, *share):
            texts = block.texts()
            spans = tokenize(texts, tokenizer)
            streams.append(reading_of(interner.add(texts.data, spans.starts, spans.ends), spans).stream)
        return streams, interner.words()

    shares, interner = in_parallel(number_share, blocks(offsets, _BLOCK_BYTES)), Interner()
    for streams, words in shares:
        numbers = interner.add(*words.spans)
        for stream in streams:
            _renumber(stream.ids, numbers)
    return joined([stream for streams, _ in shares for stream in streams]), interner.words()


def _distinct(words: Strings) -> tuple[Strings, Int32s]:
    interner = Interner()
    numbers = interner.add(*words.spans)
    return interner.words(), numbers


@kernel
def _renumber(ids: Int32s, numbers: Int32s) -> None:
    for position in range(len(ids)):
        ids[position] = numbers[ids[position]]


@kernel
def _tally(
    ids: Int32s, rows: Int64s, weights: Float64s, word_of: Int32s, words: int
) -> tuple[Float64s, Float64s, Float64s]:
    """Each word's count and how many rows hold it, and each written form's count other than first in a sentence."""
    counts, holders, last_row, within = np.zeros(words), np.zeros(words), np.zeros(words), np.zeros(len(word_of))
    previous = END
    for row in range(len(weights)):
        for position in range(rows[row], rows[row + 1]):
            form = ids[position]
            word = word_of[form]
            counts[word] += weights[row]
            holders[word] += last_row[word] <= row
            last_row[word] = row + 1
            within[form] += previous != END
            previous = form
    return counts, holders, within


def _usual_forms(lexicon: Lexicon, written: Strings, id_of: Int32s, within: Float64s) -> Strings:
    """A word that only ever began sentences stays in lower case."""
    forms = np.flatnonzero((within > 0) & (id_of >= FIRST_WORD))
    forms = forms[np.argsort(-within[forms], kind="stable")]
    ids, commonest = np.unique(id_of[forms], return_index=True)
    chosen = np.arange(lexicon.size)
    chosen[ids] = lexicon.size + forms[commonest]
    return strings_from_arrow(pa.concat_arrays([lexicon.words.to_arrow(), written.to_arrow()]).take(chosen))


def _weights(corpus: Corpus) -> Int64s | None:
    """The `count` column, if there is one. A row without a count occurred once."""
    if not pc.any(pc.match_substring(corpus.table["fields"], '"count"', ignore_case=True)).as_py():
        return None
    cells = corpus.values("count")
    weights = np.ones(len(cells), np.int64)
    for row, cell in enumerate(cells):
        try:
            count = 1.0 if cell is None or cell == "" else float(cell)
        except (TypeError, ValueError):
            count = math.nan
        if not 0 <= count <= _MOST_COUNT:
            raise InputError(
                f"The count of document {corpus.ids().get(row)} is not a number from 0 to {_MOST_COUNT:,}. "
                "Correct it, or rename the column if it is not how often the text occurred."
            )
        weights[row] = math.ceil(count)
    return None if (weights == 1).all() else weights
