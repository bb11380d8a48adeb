"""A corpus's entropy as context grows: the bits that n-gram models need for text they have not seen."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float64s, Int32s, offsets_of, require
from wordprior.core.bundle import stored
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon, lexicon_of
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.training import Settings, train_on_stream
from wordprior.core.language.stream import END, FIRST_WORD, UNKNOWN, Stream, split
from wordprior.core.language.training_text import training_text
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import TokenizerName
from wordprior.core.training import Progress, silent, within

WORD_CONTEXT, CHARACTER_CONTEXT, SAMPLE_BYTES = 4, 7, 10_000_000

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 500_000
_SAMPLE_BLOCKS = 100
_LONG_LINE, _PIECE = 2500, 500
_SPELLING_ORDER = 4
_CODE_POINTS = 0x110000


@stored("entropy-curve")
@dataclass(frozen=True)
class Curve:
    """The entropy of words, or of characters."""

    tokens: int
    distinct: int
    held_out_tokens: int
    unknown_rate: float
    frequency_bits: float
    """−Σ p log p over the corpus's own frequencies, which leaves out all that it happens to lack."""
    bits: list[float]
    """Per held-out token, given none of the tokens before it, one, two, and so on."""

    def check(self) -> None:
        figures = [self.unknown_rate, self.frequency_bits, *self.bits]
        require(self.bits and all(0 <= figure < 1e12 for figure in figures), "an entropy is out of range")
        require(self.tokens > 0 and self.distinct > 0, "the counts of tokens")


@stored("entropy")
@dataclass(frozen=True)
class Entropy:
    words: Curve
    characters: Curve
    text_bytes: int
    sampled: bool

    @property
    def information_bits(self) -> float:
        """Characters spell out the text exactly; words leave out its spacing."""
        return min(self.characters.bits) * self.characters.tokens


def measure(
    corpus: Corpus,
    progress: Progress = silent,
    *,
    tokenizer: TokenizerName = "words",
    lowercase: bool = False,
    word_context: int = WORD_CONTEXT,
    character_context: int = CHARACTER_CONTEXT,
    most_bytes: int = SAMPLE_BYTES,
) -> Entropy:
    sample, scale = _sample(corpus, most_bytes)
    progress("reading the text", 0.0)
    characters, text_bytes = _curve(sample, "characters", lowercase, character_context, scale, within(progress, 0, 0.7))
    words, _ = _curve(sample, tokenizer, lowercase, word_context, scale, within(progress, 0.7, 1))
    return Entropy(words, characters, text_bytes, scale > 1)


def _sample(corpus: Corpus, most_bytes: int) -> tuple[Corpus, float]:
    """Evenly spread runs of documents, and how many times larger the whole is."""
    offsets = offsets_of(pc.binary_length(corpus.table["text"]).to_numpy())
    if offsets[-1] <= most_bytes:
        return corpus, 1.0
    is_taken = offsets[:-1] % (offsets[-1] / _SAMPLE_BLOCKS) < most_bytes / _SAMPLE_BLOCKS
    table = corpus.table.filter(is_taken & (np.diff(offsets) > 0))
    # A document that runs far past the end of its run is cut short.
    longest = max(most_bytes // _SAMPLE_BLOCKS, most_bytes // len(table))
    texts = pc.utf8_slice_codeunits(table["text"], 0, longest)
    return Corpus(table.set_column(1, "text", texts)), float(offsets[-1] / pc.sum(pc.binary_length(texts)).as_py())


def _curve(
    corpus: Corpus, tokenizer: TokenizerName, lowercase: bool, context: int, scale: float, progress: Progress
) -> tuple[Curve, int]:
    """Also the bytes of all the tokens. A line's end is a character, but a sentence's end is paid for by its words."""
    text = training_text(corpus, tokenizer, lowercase)
    lexicon, (seen, held) = text.lexicon, split(_in_short_lines(text.repeated()), _HELD_OUT_SHARE, _MOST_HELD_OUT)
    is_characters = tokenizer == "characters"
    counted = held.ids if is_characters else held.ids[held.ids != END]
    is_seen = np.bincount(seen.ids, minlength=lexicon.size) > 0
    if len(counted) == 0 or not is_seen[FIRST_WORD:].any():
        raise InputError("The corpus is too short to hold a tenth of its lines out. Add more text.")
    spelt, bits = _any_character(held.ids) if is_characters else _spelt(lexicon, is_seen, held.ids), []
    for order in range(1, context + 2):
        progress(f"{'characters' if is_characters else 'words'} after {order - 1}", (order / (context + 2)) ** 2)
        model = train_on_stream(lexicon, seen, Settings(order)).model
        bits.append(float(-_open_logprobs(model, held, spelt, is_seen).sum() / math.log(2) / len(counted)))
    counts = lexicon.counts.astype(np.float64)
    counts[END] *= is_characters
    sizes = np.diff(lexicon.words.offsets)
    sizes[END] = 1
    shares = counts[counts > 0] / counts.sum()
    tokens, text_bytes = (int(min(round(scale * float(total)), 2**62)) for total in (counts.sum(), counts @ sizes))
    unknown_rate, frequency_bits = float(1 - is_seen[counted].mean()), float(shares @ np.log2(1 / shares))
    return Curve(tokens, len(shares), len(counted), unknown_rate, frequency_bits, bits), text_bytes


def _in_short_lines(stream: Stream) -> Stream:
    """Text is held out by the line, so a very long one is broken."""
    edges = stream.sentences()
    long_lines = np.flatnonzero(np.diff(edges) > _LONG_LINE)
    breaks = [at for line in long_lines for at in range(edges[line] + _PIECE, edges[line + 1] - 1, _PIECE)]
    ids = np.insert(stream.ids, np.array(breaks, np.int64), END)
    return Stream(ids, np.array([0, len(ids)]))


def _any_character(ids: Int32s) -> Float64s:
    return np.full(len(ids), -math.log(_CODE_POINTS))


def _spelt(lexicon: Lexicon, is_seen: Bools, ids: Int32s) -> Float64s:
    """The log probability of each word letter by letter, under a model of the distinct words that were seen."""
    seen = np.flatnonzero(is_seen[FIRST_WORD:]) + FIRST_WORD
    letters = lexicon_of(strings_from(sorted(set(lexicon.words.data.tobytes().decode()))), "characters")[0]
    spellings = letters.encode(lexicon.words.take(np.random.default_rng(0).permutation(seen)))
    model = train_on_stream(letters, spellings, Settings(_SPELLING_ORDER)).model
    is_used = np.bincount(spellings.ids, minlength=letters.size) > 0
    distinct, places = np.unique(ids, return_inverse=True)
    words = letters.encode(lexicon.words.take(distinct))
    totals = np.append(0, np.cumsum(_open_logprobs(model, words, _any_character(words.ids), is_used)))
    logprobs: Float64s = np.diff(totals[words.documents])[places]
    return logprobs


def _open_logprobs(model: NgramModel, stream: Stream, spelt: Float64s, is_seen: Bools) -> Float64s:
    """The model's log probabilities, were the even spread over a word list at its root the chance of spelling a word.

    P'(w | u) = P(w | u) − L(u) / V + L(u) · P(spelling of w), where L(u) / V = P(<unk> | u) is what backs off all the
    way. So a new word pays for its letters, and the held-out text's words are not given away by the list.
    """
    unseen = model.trie.nodes.logprobs[UNKNOWN] + model.context_statistics(stream.ids).backoffs.sum(1, np.float64)
    own = np.where(is_seen[stream.ids], np.exp(model.logprobs(stream)) - np.exp(unseen), 0)
    with np.errstate(divide="ignore"):
        logprobs: Float64s = np.logaddexp(np.log(own.clip(0)), unseen + math.log(model.lexicon.size - 1) + spelt)
    return np.minimum(logprobs, 0)
