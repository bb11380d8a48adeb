"""Trains a speller, after measuring one that has not seen a part of the text and of the pairs."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Float64s, Int32Matrix, Int64s, offsets_of
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon, lexicon_of
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.training import Settings, train_on_stream
from wordprior.core.language.stream import END, FIRST_WORD, UNKNOWN, Stream, split
from wordprior.core.language.training_text import training_text
from wordprior.core.spelling import evaluation
from wordprior.core.spelling.candidates import build_index
from wordprior.core.spelling.edits import learn_channel
from wordprior.core.spelling.letters import LONGEST_WORD
from wordprior.core.spelling.model import Speller
from wordprior.core.spelling.pairs import Pair, pairs_of
from wordprior.core.spelling.source import ORDER, Context, Dictionary
from wordprior.core.spelling.tokens import LOWER, PUNCTUATION, shapes_of, standardized, unhyphenated
from wordprior.core.spelling.unknown import learn_new_words
from wordprior.core.text.strings import strings_from, strings_from_arrow
from wordprior.core.text.vocabulary import ABSENT, Vocabulary, vocabulary_of
from wordprior.core.training import Progress, Trained, silent, within

MOST_WORDS = 2_000_000
MOST_CHANNEL_PAIRS = 200_000

_CONTEXT_WEIGHT = 0.85
_LETTER_ORDER = 5
_MOST_SPELT_WORDS = 200_000
_STRAYING = 3.0
"""Texts to be corrected hold this many times more new words than more of the corpus would."""
_LEAST_NEW, _MOST_NEW, _MOST_NEW_IN_LIST = 0.002, 0.2, 0.02
_FLATTENING, _MISSED_BEFORE, _MISSED_PRIOR = 0.85, 0.3, 3000
_USUAL_ACCENT = 0.0003
_LEAST_CAPITAL_SHARE, _MOST_NAMES = 0.02, 0.15
"""Where more words than that have capitals, as in German, a capital does not mark a name."""


def train(corpus: Corpus, errors: Corpus | None = None, seed: int = 0, progress: Progress = silent) -> Trained[Speller]:
    progress("reading the text", 0.0)
    pairs = [] if errors is None else pairs_of(errors)
    lexicon, stream, listed_counts = _read(corpus)
    random = np.random.default_rng(seed)

    seen_pairs, held_pairs = evaluation.hold_out(pairs, random)
    seen, held = split(stream, most=30_000) if listed_counts is None else (stream, stream.cut(0, 0))
    if not _is_prose(held) or not (shapes_of(lexicon.words)[seen.ids[seen.ids != END]] == LOWER).any():
        seen, held = stream, stream.cut(0, 0)
    trial = _build(lexicon, seen, listed_counts, seen_pairs, random, within(progress, 0.1, 0.5), held=held)
    progress("measuring on held-out text", 0.5)
    metrics: dict[str, Any] = {
        "misspellings": evaluation.on_pairs(trial, held_pairs),
        "sentences": evaluation.on_sentences(trial, held, held_pairs, random),
    }
    speller = trial
    if held_pairs or len(held.ids):
        speller = _build(lexicon, stream, listed_counts, pairs, random, within(progress, 0.6, 1), trial=trial)
    metrics |= {
        "vocabulary": speller.dictionary.size,
        "pairs": len(pairs),
        "uses_context": speller.context.weight > 0,
        "common_mistakes": evaluation.common_mistakes(pairs),
    }
    return Trained(speller, metrics)


def _read(corpus: Corpus) -> tuple[Lexicon, Stream, Float64s | None]:
    """The corpus without its punctuation, which writers who misspell also leave out; and a frequency list's counts."""
    texts = standardized(unhyphenated(corpus.texts())).to_arrow()
    text = training_text(Corpus(corpus.table.set_column(1, "text", texts)), lowercase=True)
    shapes, (ids, documents) = shapes_of(text.lexicon.words), text.stream
    if not (shapes[FIRST_WORD:] == LOWER).any():
        raise InputError(
            "The corpus holds no words that are spelt in letters. A speller needs text in a script that parts its "
            "words with spaces; check which column is read as the text."
        )
    kept = (shapes != PUNCTUATION)[ids]
    stream = Stream(ids[kept], offsets_of(kept)[documents])
    return text.lexicon, stream, None if text.weights is None else text.lexicon.counts.astype(np.float64)


def _is_prose(stream: Stream) -> bool:
    """Rather than a list of words: its sentences have one and a half words or more on average."""
    return bool(len(stream.ids) > 2.5 * np.count_nonzero(stream.ids == END))


def _build(
    lexicon: Lexicon,
    stream: Stream,
    listed_counts: Float64s | None,
    pairs: list[Pair],
    random: np.random.Generator,
    progress: Progress,
    *,
    held: Stream | None = None,
    trial: Speller | None = None,
) -> Speller:
    """A trial's smoothing is fitted to the `held` text. Its model of letters has seen words enough to be used again."""
    progress("modelling context", 0.0)
    occurrences = np.bincount(stream.ids, minlength=lexicon.size).astype(np.float64)
    counts = occurrences if listed_counts is None else listed_counts
    context = _learn_context(lexicon, stream, occurrences, held)
    is_capital = shapes_of(lexicon.forms or lexicon.words) > LOWER
    capitals = max(float(counts[is_capital].sum() / counts[FIRST_WORD:].sum()), _LEAST_CAPITAL_SHARE)
    dictionary = _dictionary(lexicon, counts, is_capital & (capitals < _MOST_NAMES), pairs)
    progress("modelling new words", 0.35)
    spelt = dictionary.vocabulary.words.between(0, min(dictionary.size, _MOST_SPELT_WORDS)).to_list()
    uses = Counter("".join(spelt))
    letters = [letter for letter, _ in uses.most_common()]
    shares = np.array([*uses.values(), len(spelt)]) / (uses.total() + len(spelt))
    entropy, logprob = float(-shares @ np.log(shares)), _new_word_logprob(counts, context)
    is_alike = trial is not None and trial.new_words.letters.lexicon.size == FIRST_WORD + len(letters)
    spelling = trial.new_words.letters if trial and is_alike else _learn_letters(spelt, letters)
    new_words = learn_new_words(dictionary, spelling, logprob, entropy)
    progress("learning mistakes", 0.6)
    words = [pair for pair in pairs if " " not in pair[1]]
    channel = learn_channel([words[row] for row in random.permutation(len(words))[:MOST_CHANNEL_PAIRS]], letters)
    progress("indexing words", 0.85)
    index = build_index(dictionary.spellings, letters)
    least = _USUAL_ACCENT * uses.total()
    accents = "".join(letter for letter in letters if not letter.isascii() and uses[letter] >= least)
    return Speller(dictionary, context, new_words, channel, index, *_listed(dictionary, pairs), accents, capitals)


def _learn_context(lexicon: Lexicon, stream: Stream, occurrences: Float64s, held: Stream | None) -> Context:
    is_prose = _is_prose(stream)
    settings = Settings(ORDER) if is_prose else Settings(ORDER, discount=0.5, concentration=1.0)
    model = train_on_stream(lexicon, stream, settings, validation=held).model
    unigrams, seen = model.trie.nodes.logprobs[: lexicon.size], occurrences > 0
    baselines = np.log(np.maximum(occurrences, 1) / len(stream.ids))
    # A word that never occurred takes to each context as the rarest words do.
    rarest = occurrences == occurrences[seen].min()
    baselines[~seen] = np.maximum(unigrams[~seen], -100) - np.mean(unigrams[rarest] - baselines[rarest])
    return Context(model, baselines.astype(np.float32), _CONTEXT_WEIGHT if is_prose else 0.0)


def _dictionary(lexicon: Lexicon, counts: Float64s, is_name: Bools, pairs: list[Pair]) -> Dictionary:
    """The corpus's plain words, and the pairs' corrections as if they were among the rarest of them."""
    words = lexicon.words.to_arrow()
    is_plain = (shapes_of(lexicon.words) == LOWER) & (pc.utf8_length(words).to_numpy() <= LONGEST_WORD)
    tokens = np.flatnonzero(is_plain & (counts > 0))
    if len(tokens) == 0:
        raise InputError(f"Every word of the corpus has over {LONGEST_WORD} letters. Part its words with spaces.")
    tokens = tokens[np.argsort(-counts[tokens], kind="stable")][:MOST_WORDS]
    meant = sorted({word for _, phrase in pairs for word in phrase.split(" ")})
    is_new = ~np.isin(lexicon.vocabulary.ids(meant), tokens)
    extras = strings_from(meant).take(np.flatnonzero(is_new))
    spellings = strings_from_arrow(pa.concat_arrays([words.take(tokens), extras.to_arrow()]))
    tallies = np.append(counts[tokens], np.full(extras.size, counts[tokens[-1]]))
    ids = np.append(tokens, np.full(extras.size, UNKNOWN)).astype(np.int32)
    shares = tallies / tallies.sum()
    corrections = vocabulary_of(spellings).ids([meant for _, meant in pairs if " " not in meant])
    misspelt = _misspelt_shares(shares, np.bincount(corrections, minlength=len(shares)))
    order = np.argsort(-misspelt, kind="stable")
    logprobs, misspelt_logprobs = (np.log(column[order]).astype(np.float32) for column in (shares, misspelt))
    return Dictionary(
        vocabulary_of(spellings.take(order)), logprobs, misspelt_logprobs, is_name[ids[order]], ids[order]
    )


def _misspelt_shares(shares: Float64s, corrections: Int64s) -> Float64s:
    """P(word | a mistake): people are surer of the words they use most, and miss again those that others missed."""
    flattened, missed = shares**_FLATTENING, np.sqrt(corrections)
    misspelt: Float64s = flattened / flattened.sum() + _MISSED_BEFORE * missed / (missed.sum() + _MISSED_PRIOR)
    return misspelt


def _learn_letters(words: list[str], letters: list[str]) -> NgramModel:
    """Each word counts once, as new words resemble rare ones. In a shuffle, since held-out blocks are contiguous."""
    lexicon = lexicon_of(strings_from(letters), "characters")[0]
    shuffled = strings_from(words).take(np.random.default_rng(0).permutation(len(words)))
    return train_on_stream(lexicon, lexicon.encode(shuffled), Settings(_LETTER_ORDER)).model


def _new_word_logprob(counts: Float64s, context: Context) -> float:
    """Good and Turing: unseen words are as likely as all those seen once; in a list, as its last octave of counts."""
    seen = counts[FIRST_WORD:][counts[FIRST_WORD:] > 0]
    share = seen[seen < 2 * seen.min()].sum() / seen.sum() if seen.min() < seen.max() else 1
    if context.weight:
        return float(np.log(np.clip(_STRAYING * share, _LEAST_NEW, _MOST_NEW)))
    return float(np.log(np.clip(_STRAYING * share, _LEAST_NEW, _MOST_NEW_IN_LIST)))


def _listed(dictionary: Dictionary, pairs: list[Pair]) -> tuple[Vocabulary, Int32Matrix]:
    """Each misspelling's commonest correction; of equally common ones, the likeliest word."""
    tally = Counter(pairs)
    phrases = [(*meant.split(" "), "")[:2] for _, meant in tally]
    ids = dictionary.vocabulary.ids([word for phrase in phrases for word in phrase]).reshape(-1, 2)
    written = [word for word, _ in tally]
    is_unknown = dictionary.vocabulary.ids(written) == ABSENT
    order = np.lexsort((-ids[:, 0], np.array(list(tally.values()))))
    chosen = {written[row]: row for row in order[is_unknown[order]].tolist()}
    return vocabulary_of(strings_from(list(chosen))), ids[np.array(list(chosen.values()), np.int64)]
