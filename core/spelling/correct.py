"""Texts in, corrected texts out."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Int64s, offsets_of
from wordprior.core.parallel import in_parallel
from wordprior.core.spelling.decoder import JOIN, JOINED, KEEP, PHRASE, Decoding, decode, foreign_stretches
from wordprior.core.spelling.model import Speller
from wordprior.core.spelling.readings import Readings, find_readings
from wordprior.core.spelling.tokens import LOWER, UPPER, Tokens, read
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.unicode import code_point_offsets
from wordprior.core.text.vocabulary import ABSENT, vocabulary_of

CONFIDENCE = 0.5
MOST_ALTERNATIVES = 6

# A stretch is in another language if its best reading is far less likely than words of those lengths should be.
_USUAL_WORD, _USUAL_LETTER = 4.3, 1.5
_LEAST_GAIN, _LEAST_UNKNOWN_GAIN, _MOST_GAIN, _FOREIGN_ENTRY = -6.0, -1.0, 4.9, 20.0
"""So a whole sentence needs three odd words to count as foreign, and a stretch within one needs five."""
_LEAST_ALTERNATIVE = 0.001
_BLOCK_BYTES = 1 << 19


class _Choices(NamedTuple):
    """Those of change i are `bounds[i]` up to `bounds[i + 1]`: the chosen reading, and then the likeliest others."""

    words: list[Any]
    """None stands for the text as written."""
    chances: list[float]
    bounds: list[int]


def correct(
    speller: Speller,
    texts: list[str],
    protect: Sequence[str] = (),
    alternatives: int = 0,
    confidence: float = CONFIDENCE,
) -> list[Any]:
    """A `text` and its `corrections` for each. A word changes if it is wrong with at least this `confidence`."""
    strings = strings_from(texts)
    protected = vocabulary_of(read(strings_from(protect)).forms) if protect else None
    cuts = np.searchsorted(strings.offsets, np.arange(_BLOCK_BYTES, len(strings.data), _BLOCK_BYTES)).tolist()

    def correct_block(bounds: tuple[int, int]) -> list[dict[str, Any]]:
        block = strings.between(*bounds)
        tokens = read(block)
        readings = find_readings(speller, block, tokens, protected)
        decoding = _decode(speller, tokens, readings)
        changed = np.flatnonzero(_is_changed(tokens, readings, decoding, confidence))
        choices = _rank(speller, readings, decoding, changed, alternatives)
        return _rewrite(texts[slice(*bounds)], block, tokens, changed, decoding.path[changed] == JOIN, choices)

    return list(chain.from_iterable(in_parallel(correct_block, list(pairwise(sorted({0, *cuts, len(texts)}))))))


def _decode(speller: Speller, tokens: Tokens, readings: Readings) -> Decoding:
    """A sentence without a capital or a stop may be a fragment, so that end of it gives no context."""
    context, sentences = speller.context, tokens.sentences
    opened = np.append(tokens.shapes, LOWER)[sentences[:-1]] > LOWER
    opened |= np.diff(sentences) > 2
    nodes = context.model.trie.nodes
    return decode(nodes, context.baselines, context.weight, readings.lattice, sentences, opened, tokens.closed)


def _is_changed(tokens: Tokens, readings: Readings, decoding: Decoding, confidence: float) -> Bools:
    path, logprobs, posteriors = decoding
    least = np.where(readings.words[:, KEEP] == ABSENT, _LEAST_UNKNOWN_GAIN, _LEAST_GAIN)
    gains = np.clip(-logprobs - _USUAL_WORD - _USUAL_LETTER * readings.lengths, least, _MOST_GAIN)
    is_foreign = foreign_stretches(np.where(readings.lengths > 0, gains, 0), tokens.sentences, _FOREIGN_ENTRY)
    is_changed: Bools = (path != KEEP) & (path != JOINED) & (1 - posteriors[:, KEEP] >= confidence) & ~is_foreign
    return is_changed


def _rank(speller: Speller, readings: Readings, decoding: Decoding, changed: Int64s, alternatives: int) -> _Choices:
    path, rows = decoding.path[changed], np.arange(len(changed))
    chances = np.minimum(decoding.posteriors[changed], 1).astype(np.float64).round(4)
    # An alternative replaces the same span: a join's is only to leave both words alone, and a word's is no join.
    ranks = chances.copy()
    ranks[:, JOIN : JOINED + 1] = ranks[path == JOIN, PHRASE:] = 0
    joins = changed[path == JOIN]
    both_kept = np.minimum(decoding.posteriors[joins, KEEP], decoding.posteriors[joins + 1, KEEP])
    ranks[path == JOIN, KEEP] = chances[path == JOIN, KEEP] = both_kept.astype(np.float64).round(4)
    ranks[rows, path] = 2
    order = np.argsort(-ranks, axis=1, kind="stable")[:, : alternatives + 1]
    is_shown = ranks[rows[:, None], order] >= _LEAST_ALTERNATIVE
    row, reading = np.nonzero(is_shown)[0], order[is_shown]
    token, known = changed[row], speller.dictionary.vocabulary.words
    words: list[Any] = known.pick(np.maximum(readings.words[token, reading], 0))
    for place in np.flatnonzero(reading == KEEP).tolist():
        words[place] = None
    for place in np.flatnonzero((reading == PHRASE) & (readings.second_words[token] != ABSENT)).tolist():
        words[place] += " " + known.get(readings.second_words[token[place]])
    return _Choices(words, chances[row, reading].tolist(), offsets_of(is_shown.sum(axis=1)).tolist())


def _rewrite(
    texts: list[str], block: Strings, tokens: Tokens, changed: Int64s, is_join: Bools, choices: _Choices
) -> list[dict[str, Any]]:
    (words, chances, bounds), by_text = choices, np.searchsorted(changed, tokens.texts)
    edges = np.column_stack((tokens.starts[changed], tokens.ends[changed + is_join])).ravel()
    starts, ends = code_point_offsets(block, 2 * by_text, edges).reshape(-1, 2).T.tolist()
    shapes, results = tokens.shapes[changed].tolist(), []
    for text, (first, last) in zip(texts, pairwise(by_text.tolist()), strict=True):
        parts: list[str] = []
        corrections, done, curly = [], 0, "’" in text and "'" not in text
        for change in range(first, last):
            start, end, chosen, others = starts[change], ends[change], bounds[change], []
            original, is_styled = text[start:end], shapes[change] != LOWER or curly
            for choice in range(chosen, bounds[change + 1]):
                if is_styled and words[choice]:
                    words[choice] = _styled(words[choice], original, shapes[change], curly)
                if choice > chosen:
                    others.append({"text": words[choice] or original, "probability": chances[choice]})
            parts += text[done:start], words[chosen] or original
            done = end
            corrections.append(
                {
                    "start": start,
                    "end": end,
                    "original": original,
                    "replacement": words[chosen],
                    "probability": chances[chosen],
                    "alternatives": others,
                }
            )
        results.append({"text": "".join(parts) + text[done:], "corrections": corrections})
    return results


def _styled(word: str, original: str, shape: int, curly: bool) -> str:
    """The word in the original's case, and with the text's kind of apostrophe."""
    if shape == UPPER:
        word = word.upper()
    elif shape != LOWER:
        word = (original[0] if original[0].lower()[0] == word[0] else word[0].title()) + word[1:]
    return word.replace("'", "’") if curly else word
