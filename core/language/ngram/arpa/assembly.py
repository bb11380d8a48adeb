"""Builds a trie from n-grams listed in any order, supplying the contexts and suffixes that pruning left out."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Float32s, Int32Matrix, Int32s
from wordprior.core.errors import InputError
from wordprior.core.language.ngram.lookup import find_all
from wordprior.core.language.ngram.trie import Trie, as_stored, trie_of
from wordprior.core.language.stream import BEGIN, END
from wordprior.core.text.strings import Strings
from wordprior.core.text.vocabulary import ABSENT
from wordprior.core.training import Progress


class Table(NamedTuple):
    """The n-grams of one order, a row of word ids each. A logprob of NaN is whatever backing off gives."""

    words: Int32Matrix
    logprobs: Float32s
    backoffs: Float32s


class _Level(NamedTuple):
    """A table in the trie's order."""

    words: Int32s
    logprobs: Float32s
    backoffs: Float32s
    suffixes: Int32s
    widths: Int32s
    """How many of these extend each n-gram of the order below."""


def stacked(tables: list[Table]) -> Table:
    return Table(*map(np.concatenate, zip(*tables, strict=True)))


def reachable(table: Table) -> Table:
    """Less what no sentence can hold: `<s>` after a word, and anything after `</s>`, its back-off included."""
    table.backoffs[table.words[:, -1] == END] = 0
    inner, outer = table.words[:, 1:] == BEGIN, table.words[:, :-1] == END
    if not (inner.any() or outer.any()):
        return table
    kept = ~(inner | outer).any(axis=1)
    return Table(table.words[kept], table.logprobs[kept], table.backoffs[kept])


def assemble(tables: list[Table], spellings: Strings, progress: Progress) -> Trie:
    """The first table lists every word in the order of ids."""
    ids = tables[0].words[:, 0]
    levels = [_Level(ids, tables[0].logprobs, tables[0].backoffs, np.full_like(ids, ABSENT), ids[:0])]
    while len(levels) < len(tables):
        order = len(levels) + 1
        progress("indexing n-grams", (order - 2) / len(tables))
        trie, table = _trie_of(levels), tables[order - 1]
        contexts, below = _locate(trie, table.words[:, :-1]), trie.level(order - 1).start
        missing = table.words[contexts == ABSENT, :-1]
        if len(missing) == 0:
            last = table.words[:, -1]
            suffixes = last if order == 2 else find_all(trie, levels[-1].suffixes[contexts - below], last)
            missing = table.words[suffixes == ABSENT, 1:]
        if len(missing):
            missing = np.unique(missing, axis=0)
            blanks = Table(missing, np.full(len(missing), np.nan, np.float32), np.zeros(len(missing), np.float32))
            tables[order - 2] = stacked([tables[order - 2], blanks])
            levels.pop()
        else:
            levels.append(_sorted_level(table, contexts - below, suffixes, trie, levels[-1], spellings))
    return _trie_of(levels)


def _locate(trie: Trie, rows: Int32Matrix) -> Int32s:
    nodes = rows[:, 0].copy()
    for column in range(1, rows.shape[1]):
        nodes = np.where(nodes == ABSENT, ABSENT, find_all(trie, np.maximum(nodes, 0), rows[:, column]))
    return nodes


def _sorted_level(
    table: Table, parents: Int32s, suffixes: Int32s, trie: Trie, below: _Level, spellings: Strings
) -> _Level:
    blank = np.flatnonzero(np.isnan(table.logprobs))
    table.logprobs[blank] = below.backoffs[parents[blank]] + trie.nodes.logprobs[suffixes[blank]]
    keys = parents.astype(np.int64) << 32 | table.words[:, -1]
    rows = np.arange(len(keys)) if (keys[1:] > keys[:-1]).all() else np.argsort(keys)
    keys = keys[rows]
    for repeated in rows[1:][keys[1:] == keys[:-1]][:1]:
        ngram = " ".join(spellings.pick(table.words[repeated]))
        raise InputError(f"The ARPA file lists the {table.words.shape[1]}-gram {ngram[:100]!r} twice. Remove one.")
    widths = np.bincount(parents, minlength=len(below.words)).astype(np.int32)
    return _Level(keys.astype(np.int32), table.logprobs[rows], table.backoffs[rows], suffixes[rows], widths)


def _trie_of(levels: list[_Level]) -> Trie:
    trie = trie_of([[level.words] for level in levels], [[level.widths] for level in levels[1:]])
    for order, level in enumerate(levels, 1):
        trie.nodes.logprobs[trie.level(order)] = as_stored(level.logprobs)
        if order < len(levels):
            trie.nodes.backoffs[trie.level(order)] = level.backoffs
    return trie
