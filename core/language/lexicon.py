"""A language model's words, and the one way from text to their ids."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wordprior.core.arrays import Bytes, Float64Matrix, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.kernels import kernel, lean_inlined
from wordprior.core.language.stream import BEGIN, END, FIRST_WORD, SPECIALS, UNKNOWN, Stream
from wordprior.core.language.unknown_words import byte_bigrams
from wordprior.core.text.strings import Strings, strings_from, strings_from_arrow
from wordprior.core.text.tokenizers import Spans, TokenizerName, tokenize, tokenize_unfinished
from wordprior.core.text.unicode import gather, lowercased
from wordprior.core.text.vocabulary import Vocabulary, look_up, spelling_order, vocabulary_of

NO_SPAN = -1


class Reading(NamedTuple):
    """A stream, and where in the texts it came from."""

    stream: Stream
    spans: Spans
    sources: Int32s
    """For each id of the stream, its token in `spans`, or NO_SPAN for a sentence's end."""


@stored("lexicon")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """Ids 0 to 2 are `<unk>`, `<s>` and `</s>`. The words follow in spelling order, so a prefix is a range."""

    tokenizer: TokenizerName
    lowercase: bool
    vocabulary: Vocabulary
    counts: Int64s
    """How often each id occurred in the corpus; all 0 when that is not known."""
    forms: Strings | None = None
    """With `lowercase`, each word as the corpus most often wrote it within a sentence."""
    capitalizes: bool = False
    """With `lowercase`, whether most of the corpus's sentences began with a capital."""

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def words(self) -> Strings:
        return self.vocabulary.words

    @cached_property
    def spellings(self) -> list[str]:
        return self.words.to_list()

    @cached_property
    def byte_bigrams(self) -> Float64Matrix:
        """How words are spelt, for charging unknown ones."""
        return byte_bigrams(self.forms or self.words)

    def encode(self, texts: Strings) -> Stream:
        """Each text as one document."""
        return self.read(texts).stream

    def read(self, texts: Strings) -> Reading:
        spans = tokenize(texts, self.tokenizer)
        return reading_of(self.look_up(texts.data, spans.starts, spans.ends), spans)

    def history(self, context: str) -> Int32s:
        """The ids of a document so far. They end in END only if the text has closed its last sentence."""
        texts = strings_from((context,))
        spans, is_open = tokenize_unfinished(texts, self.tokenizer)
        words = self.look_up(texts.data, spans.starts, spans.ends)
        ids = reading_of(words, spans).stream.ids
        return ids[:-1] if is_open and words[-1] != END else ids

    def look_up(self, data: Bytes, starts: Int64s, ends: Int64s) -> Int32s:
        """The id of each span as one word, in lower case if the model is, or ABSENT (−1)."""
        if self.lowercase:
            data, starts, ends = lowercased(gather(data, starts, ends)).spans
        return look_up(self.vocabulary, data, starts, ends)

    def starting_with(self, prefix: str) -> tuple[int, int]:
        """The range of ids of the words that start with a prefix."""
        texts = strings_from((prefix,))
        return _prefix_range(*self.words, (lowercased(texts) if self.lowercase else texts).data)

    def check(self) -> None:
        require(self.words.size == self.size >= FIRST_WORD and self.counts.min() >= 0, "the words' counts")
        require(self.vocabulary.ids(list(SPECIALS)).tolist() == [UNKNOWN, BEGIN, END], "the special words are missing")
        require(np.diff(self.words.offsets).min() > 0, "a word is empty")
        require(self.forms is None or self.forms.size == self.size, "the words' written forms")


def lexicon_of(
    words: Strings, tokenizer: TokenizerName, lowercase: bool = False, counts: Int64s | None = None
) -> tuple[Lexicon, Int32s]:
    """A lexicon of distinct words in any order, with or without the specials, and the id that each was given."""
    specials = strings_from(SPECIALS)
    ids = look_up(vocabulary_of(specials), *words.spans)
    order = spelling_order(words)
    order = order[ids[order] < 0]
    ids[order] = FIRST_WORD + np.arange(len(order))
    ordered = strings_from_arrow(pa.concat_arrays([specials.to_arrow(), words.to_arrow().take(order)]))
    totals = np.zeros(ordered.size, np.int64)
    if counts is not None:
        totals[ids] = counts
    return Lexicon(tokenizer, lowercase, vocabulary_of(ordered), totals), ids


def reading_of(words: Int32s, spans: Spans) -> Reading:
    """Closes each sentence of the spans, given the id of each token, or ABSENT."""
    ids, documents, sources = _close_sentences(words, spans.sentences, spans.documents)
    return Reading(Stream(ids, documents), spans, sources)


@kernel
def _close_sentences(words: Int32s, sentences: Int64s, texts: Int64s) -> tuple[Int32s, Int64s, Int32s]:
    """A `<s>` or `</s>` that the text spells out is the marker at a sentence's edge, and unknown within it."""
    ids, sources = np.empty(len(words) + len(sentences), np.int32), np.empty(len(words) + len(sentences), np.int32)
    documents, size = np.empty(len(texts), np.int64), 0
    documents[0] = 0
    for text in range(len(texts) - 1):
        for sentence in range(texts[text], texts[text + 1]):
            first, last = sentences[sentence], sentences[sentence + 1]
            for token in range(first + (words[first] == BEGIN), last - (words[last - 1] == END)):
                ids[size], sources[size] = words[token] if words[token] >= FIRST_WORD else UNKNOWN, token
                size += 1
            ids[size], sources[size] = END, NO_SPAN
            size += 1
        documents[text + 1] = size
    return ids[:size], documents, sources[:size]


@lean_inlined
def _compare(data: Bytes, start: int, end: int, prefix: Bytes) -> int:
    """Negative if a word sorts before all that start with the prefix, positive if after, and 0 if it is one."""
    for position in range(len(prefix)):
        if start + position == end:
            return -1
        if data[start + position] != prefix[position]:
            return -1 if data[start + position] < prefix[position] else 1
    return 0


@lean_inlined
def _first_above(data: Bytes, offsets: Int64s, prefix: Bytes, bound: int) -> int:
    low, high = FIRST_WORD, len(offsets) - 1
    while low < high:
        middle = (low + high) // 2
        if _compare(data, offsets[middle], offsets[middle + 1], prefix) > bound:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _prefix_range(data: Bytes, offsets: Int64s, prefix: Bytes) -> tuple[int, int]:
    first = _first_above(data, offsets, prefix, -1)
    return first, max(first, _first_above(data, offsets, prefix, 0))
