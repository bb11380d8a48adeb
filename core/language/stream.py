"""Text as language models read it: word ids, with `</s>` closing each sentence."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Int32s, Int64s, offsets_of

UNKNOWN, BEGIN, END = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")
FIRST_WORD = len(SPECIALS)

_HELD_OUT_BLOCKS = 10
_LEAST_BLOCK = 2000


class Stream(NamedTuple):
    """Document d is `ids[documents[d]:documents[d + 1]]`: nothing, or sentences that each end in END.

    BEGIN is never in a stream; it is implied at a document's start and after each END.
    """

    ids: Int32s
    documents: Int64s

    def sentences(self) -> Int64s:
        """The offsets of the sentences into `ids`."""
        return np.concatenate(([0], np.flatnonzero(self.ids == END) + 1))

    def between(self, first: int, last: int) -> "Stream":
        """Documents `first` up to `last`, sharing these ids."""
        start = self.documents[first]
        return Stream(self.ids[start : self.documents[last]], self.documents[first : last + 1] - start)

    def cut(self, start: int, end: int) -> "Stream":
        """Tokens `start` up to `end`, which must be edges of sentences. A document starts at the cut."""
        inner = self.documents[np.searchsorted(self.documents, start, "right") : np.searchsorted(self.documents, end)]
        return Stream(self.ids[start:end], np.concatenate(([start], inner, [end])) - start)


def joined(streams: Sequence[Stream]) -> Stream:
    """The documents of the streams, one after another."""
    ids = np.concatenate([np.zeros(0, np.int32), *(stream.ids for stream in streams)])
    lengths = np.concatenate([np.zeros(0, np.int64), *(np.diff(stream.documents) for stream in streams)])
    return Stream(ids, offsets_of(lengths))


def held_out_cuts(stream: Stream, share: float, most: int) -> list[int]:
    """Edges of sentences, from 0 to the stream's end, between which training and held-out blocks alternate.

    Blocks are contiguous, or caches and topics would see their neighbours; there are several, evenly spread, because
    a corpus often changes as it goes. Training keeps the first sentence, so a tiny corpus may hold nothing out.
    """
    total, edges = len(stream.ids), stream.sentences()
    wanted = min(int(total * share), most)
    count = min(max(wanted // _LEAST_BLOCK, 1), _HELD_OUT_BLOCKS)
    ends = total * np.arange(1, count + 1) // count
    cuts = np.column_stack((np.maximum(ends - wanted // count, min(total, 1)), ends)).ravel()
    return [0, *edges[np.searchsorted(edges, cuts)].tolist()]


def split(stream: Stream, share: float = 0.05, most: int = 100_000) -> tuple[Stream, Stream]:
    """A stream to train on, and a held-out one of about `share` of the tokens, up to about `most`."""
    blocks = [stream.cut(start, end) for start, end in pairwise(held_out_cuts(stream, share, most))]
    return joined(blocks[::2]), joined(blocks[1::2])
