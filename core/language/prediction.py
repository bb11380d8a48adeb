"""The next word: the likeliest ones, how uncertain it is, and how likely given ones are."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Float64s, Int64s
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon
from wordprior.core.language.model import AnyModel
from wordprior.core.language.scoring import unknown_words
from wordprior.core.language.stream import END, FIRST_WORD, SPECIALS, UNKNOWN
from wordprior.core.text.strings import strings_from
from wordprior.core.text.vocabulary import ABSENT

MAX_CHAINED_WORDS = 20_000

Ranking = list[tuple[int, float]]
"""Ids with their logprobs, best first."""


class Phrases(NamedTuple):
    """Words that a caller proposes to go on with. They close no sentence unless they end in `</s>`."""

    ids: list[list[int]]
    unknown: Int64s
    spelling: Float64s


def state_after(model: AnyModel, context: str) -> Any:
    if model.reach is not None:
        context = context[context.rfind("\n") + 1 :]
    return model.state(model.lexicon.history(context))


def likeliest(
    model: AnyModel, state: Any, k: int, prefix: str = "", special: bool = False, punctuation: bool = True
) -> Ranking:
    """The exact top k of the words that start with `prefix`."""
    lexicon = model.lexicon
    first, last = lexicon.starting_with(prefix) if prefix else (0 if special else FIRST_WORD, lexicon.size)
    ranking = _top_of_range(model, state, k, first, last, punctuation)
    if special and prefix:
        for word in (UNKNOWN, END):
            if SPECIALS[word].startswith(prefix):
                ranking += _top_of_range(model, state, 1, word, word + 1, punctuation)
        ranking.sort(key=lambda entry: -entry[1])
    return ranking[:k]


def likeliest_to_write(model: AnyModel, state: Any, k: int, punctuation: bool = True) -> Ranking:
    """The top k of what can be written down: words and the sentence's end, but not `<unk>`."""
    return _top_of_range(model, state, k, END, model.lexicon.size, punctuation)


def _top_of_range(model: AnyModel, state: Any, k: int, first: int, last: int, punctuation: bool) -> Ranking:
    asked = k if punctuation else 2 * k + 4
    while first < last:
        ids, logprobs = model.top(state, min(asked, last - first), first, last)
        ranking = list(zip(ids.tolist(), logprobs.tolist(), strict=True))
        if punctuation:
            return ranking
        words = model.lexicon.spellings
        ranking = [entry for entry in ranking if any(map(str.isalnum, words[entry[0]]))]
        if len(ranking) >= k or len(ids) < asked:
            return ranking[:k]
        asked *= 4
    return []


def entropy(model: AnyModel, state: Any) -> float:
    """−Σ p·log₂ p over every next token."""
    probabilities = model.distribution(state)
    possible = probabilities[probabilities > 0]
    return -float((possible * np.log2(possible)).sum(dtype=np.float64))


def read_phrases(lexicon: Lexicon, entries: list[str]) -> Phrases:
    """An entry that is a word of the lexicon as it stands, such as `</s>`, is that word; others are tokenized."""
    whole = lexicon.look_up(*strings_from(entries).spans).tolist()
    closing = SPECIALS[END]
    rest = ["" if word != ABSENT else entry.removesuffix(closing) for entry, word in zip(entries, whole, strict=True)]
    texts = strings_from(rest)
    reading = lexicon.read(texts)
    ids = reading.stream.ids.tolist()
    phrases = [
        [word] if word != ABSENT else ids[start : max(start, end - 1)] + [END] * entry.endswith(closing)
        for entry, word, (start, end) in zip(entries, whole, pairwise(reading.stream.documents.tolist()), strict=True)
    ]
    unknown, spelling = unknown_words(lexicon, texts, reading)
    return Phrases(phrases, unknown + (np.array(whole) == UNKNOWN), spelling)


def phrase_logprobs(model: AnyModel, state: Any, phrases: list[list[int]]) -> Float64s:
    """ln P(phrase | state), by the chain rule. An empty phrase is certain."""
    logprobs = model.logprobs_after(state, np.array([phrase[0] if phrase else END for phrase in phrases], np.int32))
    for number, phrase in enumerate(phrases):
        if len(phrase) != 1:
            logprobs[number] = logprobs[number] + _logprob_of_rest(model, state, phrase) if phrase else 0.0
    return logprobs


def _logprob_of_rest(model: AnyModel, state: Any, phrase: list[int]) -> float:
    logprob = 0.0
    for word, following in pairwise(phrase):
        state = model.advance(state, word)
        logprob += model.logprobs_after(state, np.array([following], np.int32))[0]
        if logprob == -math.inf:
            break
    return logprob


def probability(model: AnyModel, context: str, entries: list[str]) -> tuple[Float64s, Int64s]:
    """Each entry's logprob after the context, and how many of its words are unknown."""
    phrases = read_phrases(model.lexicon, entries)
    if sum(len(phrase) - 1 for phrase in phrases.ids if phrase) > MAX_CHAINED_WORDS:
        raise InputError(f"The entries chain more than {MAX_CHAINED_WORDS:,} words. Use `rescore` for long ones.")
    return phrase_logprobs(model, state_after(model, context), phrases.ids), phrases.unknown


def listed_words(lexicon: Lexicon, prefix: str, by_count: bool) -> Int64s:
    """The ids of the words that start with a prefix, commonest first or in spelling order."""
    first, last = lexicon.starting_with(prefix)
    return first + np.argsort(-lexicon.counts[first:last], kind="stable") if by_count else np.arange(first, last)
