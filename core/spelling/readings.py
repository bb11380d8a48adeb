"""What each token may stand for, and how likely that is before its neighbours are heard."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from wordprior.core.arrays import Bools, Bytes, Float32Matrix, Float64s, Int32Matrix, Int32s, Int64s
from wordprior.core.kernels import kernel
from wordprior.core.language.stream import UNKNOWN
from wordprior.core.parallel import blocks, in_parallel
from wordprior.core.spelling.candidates import find_candidates
from wordprior.core.spelling.decoder import JOIN, JOINED, KEEP, NEAR, PHRASE, READINGS, Lattice
from wordprior.core.spelling.letters import LONGEST_WORD, append, spellings_of
from wordprior.core.spelling.model import Speller
from wordprior.core.spelling.tokens import ODD, TITLE, UPPER, Tokens
from wordprior.core.text.strings import Strings
from wordprior.core.text.vocabulary import ABSENT, Vocabulary, find, look_up

ERROR_RATE = 0.1
"""The share of misspelt words that is expected of a text before reading it…"""
_ERROR_RATE_WORDS = 5
"""…which weighs as much as this many of its words."""
_HIGHEST_ERROR_RATE = 0.2

# Costs, in nats, on top of that of making a mistake at all.
_SPLIT, _JOIN, _LISTED = 3.5, 5.0, 3.0
_REAL_WORD, _BLIND_REAL_WORD = 0.5, 3.0
"""For changing a known word: with context, and with nothing but frequencies to go by."""
_NAME, _OPENING_NAME, _ACRONYM, _HYPHENATED = 4.0, 2.5, 3.0, 3.0
_LONGEST_ACRONYM = 4
_REPEATED, _MOST_REPEATED = 2.0, 4.0
"""For changing an unknown word, each time that its count in the text doubles: slips seldom recur, and terms do."""
_SLIP, _WILDEST, _CARE = 6.0, 10.0, 0.5
"""What edits cost beyond a slip counts more, by this share for each nat by which a text is cleaner than expected."""

# How far below the written word, and below the best other reading, a reading is still worth decoding.
_MARGIN, _CONTEXT_MARGIN, _KNOWN_MARGIN = 2.5, 2.5, 4.5
_BYTES_PER_THREAD = 4000
_BLANK, _HYPHEN = b" -"


class Forms(NamedTuple):
    """A row for each distinct form, and a column for each reading."""

    scores: Float32Matrix
    """Other than KEEP, given that a mistake was made."""
    words: Int32Matrix
    """Ids in the dictionary, or ABSENT."""
    second_words: Int32s
    lengths: Int64s


class Readings(NamedTuple):
    lattice: Lattice
    words: Int32Matrix
    second_words: Int32s
    lengths: Int64s
    """In letters; 0 for a name and for all else that says nothing of the text's language."""


def find_readings(speller: Speller, texts: Strings, tokens: Tokens, protected: Vocabulary | None) -> Readings:
    dictionary, form = speller.dictionary, tokens.form
    is_held = _has_strange_accent(speller, tokens.forms)
    is_held |= pc.utf8_length(tokens.forms.to_arrow()).to_numpy() > LONGEST_WORD
    if protected is not None:
        is_held |= look_up(protected, *tokens.forms.spans) != ABSENT
    is_free = (tokens.shapes != ODD) & ~is_held[form]
    is_wanted = np.bincount(form[is_free], minlength=tokens.forms.size) > 0
    shares = in_parallel(
        lambda block: _read_forms(speller, tokens.forms.between(*block), is_wanted[slice(*block)]),
        blocks(tokens.forms.offsets, _BYTES_PER_THREAD),
    )
    forms = Forms(*map(np.concatenate, zip(*shares, strict=True)))

    scores, words = forms.scores[form], forms.words[form]
    second_words, lengths = forms.second_words[form], forms.lengths[form]
    is_known = words[:, KEEP] != ABSENT
    doubts = np.where(is_free, _doubts(speller, texts, tokens, is_known, lengths), np.inf)
    is_telling = is_free & (doubts < _NAME)
    doubts[~is_known] += np.minimum(_REPEATED * np.log2(_repeats(tokens, ~is_known)), _MOST_REPEATED)
    rates = _log_error_rates(scores, doubts, is_known, tokens.texts)
    # Those who seldom misspell do not misspell wildly: in their texts, a word far from any known one is a new word.
    wildness = np.clip(dictionary.misspelt_logprobs[words[:, NEAR:]] - scores[:, NEAR:] - _SLIP, 0, _WILDEST)
    scores[:, NEAR:] -= _CARE * np.maximum(np.log(ERROR_RATE) - rates, 0)[:, None] * wildness
    mistakes = rates - doubts
    real_word = _REAL_WORD if speller.context.weight else _BLIND_REAL_WORD
    scores[:, PHRASE:] += (mistakes - real_word * is_known)[:, None]
    titles = np.flatnonzero(tokens.shapes == TITLE)
    # Jon is not John misspelt.
    scores[titles, PHRASE:] -= np.where(dictionary.is_name[words[titles, PHRASE:]], np.inf, 0)

    joins = _find_joins(dictionary.vocabulary, texts.data, tokens, is_free)
    at = np.flatnonzero(joins != ABSENT)
    words[at, JOIN], scores[at + 1, JOINED] = joins[at], 0
    cost = _JOIN + 2 * real_word * (is_known[at] & is_known[at + 1])
    scores[at, JOIN] = dictionary.logprobs[joins[at]] + np.minimum(mistakes[at], mistakes[at + 1]) - cost

    ids = dictionary.tokens[words]
    own_ids = look_up(speller.context.model.lexicon.vocabulary, *tokens.forms.spans)
    ids[:, KEEP] = np.maximum(own_ids, UNKNOWN)[form]
    second_ids = np.where(second_words == ABSENT, ABSENT, dictionary.tokens[second_words])
    return Readings(Lattice(scores, ids, second_ids), words, second_words, lengths * is_telling)


def _has_strange_accent(speller: Speller, forms: Strings) -> Bools:
    if forms.data.max(initial=0) <= 0x7F:
        return np.zeros(forms.size, np.bool_)
    usual = "".join(filter(str.isalpha, speller.accents))
    strange: Bools = pc.match_substring_regex(forms.to_arrow(), rf"[^\P{{Latin}}a-z{usual}]").to_numpy(False)
    return strange


def _read_forms(speller: Speller, forms: Strings, is_wanted: Bools) -> Forms:
    """Only the wanted forms get readings other than KEEP."""
    dictionary, (data, offsets), spellings = speller.dictionary, forms, spellings_of(forms)
    scores = np.full((forms.size, READINGS), -np.inf, np.float32)
    words = np.full((forms.size, READINGS), ABSENT, np.int32)
    words[:, KEEP] = own = look_up(dictionary.vocabulary, *forms.spans)
    scores[:, KEEP] = dictionary.logprobs[own]
    second_words = np.full(forms.size, ABSENT, np.int32)
    if len(unknown := np.flatnonzero(is_wanted & (own == ABSENT))):
        scores[unknown, KEEP], halves = speller.new_words.judge(dictionary, forms.take(unknown))
        splits = np.where(halves[:, 0] == ABSENT, -np.inf, dictionary.logprobs[halves].sum(axis=1) - _SPLIT)
        listed = look_up(speller.listed, data, offsets[unknown], offsets[unknown + 1])
        is_listed = listed != ABSENT
        halves[is_listed] = phrases = speller.listed_corrections[listed[is_listed]]
        second = np.where(phrases[:, 1] == ABSENT, 0, dictionary.logprobs[phrases[:, 1]])
        splits[is_listed] = dictionary.misspelt_logprobs[phrases[:, 0]] + second - _LISTED
        scores[unknown, PHRASE], words[unknown, PHRASE], second_words[unknown] = splits, *halves.T

    margin = _MARGIN + _CONTEXT_MARGIN * speller.context.weight
    floors = np.maximum(scores[:, KEEP] - np.log(ERROR_RATE), scores[:, PHRASE], dtype=np.float64) - margin
    floors[own != ABSENT] -= _KNOWN_MARGIN * speller.context.weight  # context may also speak against the word
    floors[~is_wanted | (np.diff(spellings.offsets) == 1)] = np.inf  # a lone letter is a label or an initial
    near_scores = np.full((forms.size, READINGS - NEAR), -np.inf)
    near_words = np.full((forms.size, READINGS - NEAR), ABSENT, np.int64)
    model = (speller.index, speller.channel, dictionary.spellings, dictionary.misspelt_logprobs)
    find_candidates(*model, spellings, floors, margin, near_scores, near_words)
    is_repeated = (near_words == words[:, PHRASE, None]) & (second_words == ABSENT)[:, None]
    scores[:, PHRASE] = np.maximum(scores[:, PHRASE], np.where(is_repeated, near_scores, -np.inf).max(axis=1))
    is_hopeless = near_scores < near_scores.max(axis=1, keepdims=True) - margin
    scores[:, NEAR:], words[:, NEAR:] = np.where(is_repeated | is_hopeless, -np.inf, near_scores), near_words
    return Forms(scores, words, second_words, np.diff(spellings.offsets))


def _doubts(speller: Speller, texts: Strings, tokens: Tokens, is_known: Bools, lengths: Int64s) -> Float64s:
    """The cost of changing each token that looks like a name, an acronym or a part of a compound."""
    is_title, is_upper = tokens.shapes == TITLE, tokens.shapes == UPPER
    opens = np.zeros(len(lengths) + 1, np.bool_)
    opens[tokens.sentences] = True
    within = np.where(is_known, np.inf, _NAME - np.log(speller.capital_share))
    doubts: Float64s = np.where(is_title, np.where(opens[:-1], _OPENING_NAME, within), 0)
    # A name often has several words, and the first of them may open the sentence.
    doubts[:-1][is_title[:-1] & is_title[1:] & ~opens[1:-1] & (lengths[1:] > 1)] += _NAME
    doubts[is_upper] = np.where(lengths[is_upper] > _LONGEST_ACRONYM, _ACRONYM, np.inf)
    is_hyphenated = np.append(texts.data == _HYPHEN, False)[tokens.ends] & ~opens[1:]
    doubts[is_hyphenated | np.roll(is_hyphenated, 1)] += _HYPHENATED
    return doubts


def _repeats(tokens: Tokens, is_counted: Bools) -> Int64s:
    """How often each of these tokens occurs in its own text."""
    counted = np.flatnonzero(is_counted)
    keys = np.searchsorted(tokens.texts, counted, "right") * tokens.forms.size + tokens.form[counted]
    ordered = np.sort(keys)
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)


def _log_error_rates(scores: Float32Matrix, doubts: Float64s, is_known: Bools, texts: Int64s) -> Float64s:
    """For each token, its text's rate of mistakes, to judge by the other tokens: clean texts earn more trust."""
    odds = scores[:, PHRASE:].max(axis=1) + np.log(ERROR_RATE) - doubts - scores[:, KEEP]
    wrong = np.where(is_known, 0, 0.5 + 0.5 * np.tanh(odds / 2))
    sizes = np.diff(texts)
    text = np.repeat(np.arange(len(sizes)), sizes)
    others = np.bincount(text, wrong)[text] - wrong
    rates = (others + ERROR_RATE * _ERROR_RATE_WORDS) / (sizes[text] - 1 + _ERROR_RATE_WORDS)
    logs: Float64s = np.log(np.minimum(rates, _HIGHEST_ERROR_RATE))
    return logs


@kernel
def _find_joins(known: Vocabulary, data: Bytes, tokens: Tokens, is_free: Bools) -> Int32s:
    """The word that each token spells with the next, if only a space parts them; else ABSENT."""
    starts, ends, form, (letters, offsets) = tokens.starts, tokens.ends, tokens.form, tokens.forms
    joins, spelling = np.full(len(form), ABSENT, np.int32), np.empty(8 * LONGEST_WORD, np.uint8)
    for sentence in range(len(tokens.sentences) - 1):
        for token in range(tokens.sentences[sentence], tokens.sentences[sentence + 1] - 1):
            is_spaced = starts[token + 1] == ends[token] + 1 and data[ends[token]] == _BLANK
            if is_spaced and is_free[token] and is_free[token + 1]:
                size = 0
                for part in range(token, token + 2):
                    size = append(spelling, size, letters, offsets[form[part]], offsets[form[part] + 1])
                joins[token] = find(known, spelling, 0, size)
    return joins
