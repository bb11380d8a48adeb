"""A tagger's tags. If they mark spans (BIO, BIOES, BILOU, BMES), which may follow which, and the spans they spell."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Int32s, Int64s, require
from wordprior.core.bundle import stored
from wordprior.core.errors import InputError
from wordprior.core.sequence.tagged import Sentence, tag_names

MAX_TAGS = 2_500
_SPAN_TAG = re.compile(r"([BIMESLU])(?:[-_](.+))?")


class Role(NamedTuple):
    letter: str
    label: str = ""


class TaggedSpans(NamedTuple):
    starts: Int64s
    ends: Int64s
    labels: Int32s


@stored("tag-set")
@dataclass(frozen=True, eq=False)
class TagSet:
    names: list[str]

    def check(self) -> None:
        require(0 < len(self.names) <= MAX_TAGS, "the number of tags")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def roles(self) -> list[Role]:
        """Each tag's place in a span. All are outside, unless most of the tags are made that way."""
        matches = [_SPAN_TAG.fullmatch(name) for name in self.names]
        roles = [Role(*match.groups("")) if match else Role("O") for match in matches]
        strangers = sum(not match and name != "O" for match, name in zip(matches, self.names, strict=True))
        opened = any(role.letter in "BI" for role in roles)
        if opened and (not strangers or sum(bool(role.label) for role in roles) > strangers):
            return roles
        return [Role("O")] * len(roles)

    @cached_property
    def labels(self) -> list[str]:
        """The kinds of span; none if the tags mark no spans."""
        return sorted({role.label for role in self.roles if role.letter != "O"})

    @cached_property
    def _label_ids(self) -> Int32s:
        return np.array([-1 if role.letter == "O" else self.labels.index(role.label) for role in self.roles], np.int32)

    def _lettered(self, letters: str) -> Bools:
        return np.array([role.letter in letters for role in self.roles])

    @cached_property
    def _unfinished(self) -> Bools:
        """The tags that leave a span open, in a scheme that marks ends."""
        return self._lettered("BIM" if self._lettered("EL").any() else "")

    @cached_property
    def neutral(self) -> int | None:
        """A tag that can fill any sentence by itself; None if no order of tags is ill-formed."""
        free = np.flatnonzero(self._lettered("OSUB") & ~self._unfinished)
        return int(free[-1]) if self._lettered("B").any() and len(free) else None

    @cached_property
    def allowed(self) -> Bools:
        """Whether a tag (column) may follow the start (row 0) or another tag."""
        if self.neutral is None:
            return np.ones((len(self) + 1, len(self)), np.bool_)
        continues, labels = self._lettered("IMEL"), self._label_ids
        same_span = self._lettered("BIM")[:, None] & (labels[:, None] == labels)
        return np.vstack([~continues, np.where(continues, same_span, ~self._unfinished[:, None])])

    @cached_property
    def may_end(self) -> Bools:
        return ~self._unfinished | (self.neutral is None)

    @cached_property
    def _edges(self) -> tuple[Bools, Bools]:
        return self._lettered("BSU"), self._lettered("ESLU")

    def spans(self, tags: Int32s, sentences: Int64s) -> TaggedSpans:
        """The spans of consecutive sentences, as ranges of tokens."""
        labels, (opens, closes) = self._label_ids[tags], self._edges
        cut = np.ones(len(tags) + 1, np.bool_)
        cut[1:-1] = (labels[1:] != labels[:-1]) | opens[tags[1:]] | closes[tags[:-1]]
        cut[sentences] = True
        starts = np.flatnonzero(cut[:-1] & (labels >= 0))
        return TaggedSpans(starts, np.flatnonzero(cut[1:] & (labels >= 0)) + 1, labels[starts])


def well_formed(sentences: list[Sentence]) -> list[Sentence]:
    """Respells spans that break their scheme, such as one that opens with `I-`."""
    tags = TagSet(tag_names(sentences))
    if len(tags) > MAX_TAGS:
        raise InputError(f"The corpus has {len(tags):,} tags, and the limit is {MAX_TAGS:,}. Check `tag_field`.")
    if tags.neutral is None:
        return sentences
    letters, ids = {role.letter for role in tags.roles}, {name: number for number, name in enumerate(tags.names)}
    inside = "M" if "M" in letters else "I"
    last = "L" if "L" in letters else "E" if "E" in letters else inside
    only = "U" if "U" in letters or last == "L" else "S" if "S" in letters or last == "E" else "B"
    flat = np.array([ids[tag] for sentence in sentences for tag in sentence.tags], np.int32)
    offsets = np.cumsum([0, *(len(sentence.tags) for sentence in sentences)])
    names = [tag for sentence in sentences for tag in sentence.tags]
    for start, end in zip(*(column.tolist() for column in tags.spans(flat, offsets)[:2]), strict=True):
        if end - start > 1:
            spelling = "B" + inside * (end - start - 2) + last
            names[start:end] = [letter + names[start][1:] for letter in spelling]
        else:
            names[start] = only + names[start][1:]
    return [old._replace(tags=names[at : at + len(old.tags)]) for old, at in zip(sentences, offsets, strict=False)]
