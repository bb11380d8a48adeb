"""A corpus as sentences of tagged tokens."""

import ast
from functools import reduce
from itertools import chain, pairwise
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Int32s, Int64s, offsets_of
from wordprior.core.corpus import Corpus
from wordprior.core.errors import InputError
from wordprior.core.text.strings import Strings, strings_from
from wordprior.core.text.vocabulary import distinct

_FORMATS = "Upload CoNLL-U, CoNLL columns, word/TAG text, or JSON Lines with `tokens` and `tags`."


class Sentence(NamedTuple):
    tokens: list[str]
    tags: list[str]
    text: str


class Tagged(NamedTuple):
    """Sentences, none of them empty, as ids of words and of tags."""

    words: Strings
    tokens: Int32s
    tags: Int32s
    sentences: Int64s

    def select(self, kept: Bools) -> "Tagged":
        """These sentences only, with the same ids."""
        lengths = np.diff(self.sentences)
        inside = np.repeat(kept, lengths)
        return Tagged(self.words, self.tokens[inside], self.tags[inside], offsets_of(lengths[kept]))


def flattened(lists: list[list[str]]) -> tuple[Strings, Int64s]:
    """All the items, and the offsets of the lists into them."""
    return strings_from(reduce(iadd, lists, [])), offsets_of(list(map(len, lists)))


def runs(items: Any, offsets: Int64s) -> list[Any]:
    """A list or an array, cut up: the reverse of `flattened`."""
    return [items[start:end] for start, end in pairwise(offsets.tolist())]


def named(names: list[str], ids: Int32s | Int64s, offsets: Int64s) -> list[list[str]]:
    return runs(np.array(names, object)[ids].tolist(), offsets)


def encode(sentences: list[Sentence], names: list[str]) -> Tagged:
    """A tag that is not among the names gets the id −1."""
    tokens, offsets = flattened([sentence.tokens for sentence in sentences])
    found, tags = distinct(flattened([sentence.tags for sentence in sentences])[0])
    ids = {name: number for number, name in enumerate(names)}
    return Tagged(*distinct(tokens), np.array([ids.get(name, -1) for name in found.to_list()], np.int32)[tags], offsets)


def tag_names(sentences: list[Sentence]) -> list[str]:
    return sorted(set(chain.from_iterable(sentence.tags for sentence in sentences)))


def listed(cell: Any) -> list[str]:
    """A list as JSON has it, or as a table's cell does: written out in brackets, or parted by spaces."""
    if isinstance(cell, str) and cell.startswith(("['", '["')) and cell.endswith("]"):
        try:
            cell = ast.literal_eval(cell)
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return str(cell).split()
    if not isinstance(cell, list):
        return [] if cell is None else str(cell).split()
    return cell if set(map(type, cell)) <= {str} else ["" if item is None else str(item) for item in cell]


def has_tags(corpus: Corpus) -> bool:
    """Whether there is a `tags` column, or the first documents are all word/TAG."""
    items = " ".join(corpus.table["text"][:100].to_pylist()).split()
    return any(corpus.values("tags")) or (bool(items) and all("/" in item[1:-1] for item in items))


def tagged_sentences(corpus: Corpus) -> list[Sentence]:
    """Each document's `tokens` and `tags`, or else its text read as word/TAG."""
    sentences = []
    columns = corpus.ids().to_list(), corpus.texts().to_list(), corpus.values("tokens"), corpus.values("tags")
    for name, text, token_cell, tag_cell in zip(*columns, strict=True):
        if tag_cell is None and token_cell is None:
            pairs = [item.rpartition("/") for item in text.split()]
            tokens, tags = [pair[0] for pair in pairs], [pair[2] for pair in pairs]
            if not all(tokens):
                raise InputError(f"Document {name} has no `tags`, and not all of it is word/TAG. {_FORMATS}")
            text = " ".join(tokens)
        else:
            tokens, tags = listed(text if token_cell is None else token_cell), listed(tag_cell)
        if len(tokens) != len(tags) or not all(tags):
            found = sum(map(bool, tags))
            raise InputError(f"Document {name} has {len(tokens)} tokens and {found} tags. Give every token one tag.")
        if tokens:
            sentences.append(Sentence(tokens, tags, text))
    if not sentences:
        raise InputError(f"The corpus has no tagged sentence. {_FORMATS}")
    return sentences
