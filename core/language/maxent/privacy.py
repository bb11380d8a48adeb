"""What `min_documents` lets a maxent model learn."""

from typing import NamedTuple

import numpy as np

from wordprior.core.arrays import Bools, Int32s, Int64s
from wordprior.core.language.maxent.contexts import Contexts, contexts_of, frequent_events
from wordprior.core.language.maxent.history import history_of
from wordprior.core.language.maxent.passages import passage_of
from wordprior.core.language.maxent.tree import Tree
from wordprior.core.language.stream import END, UNKNOWN, Stream


class Privacy(NamedTuple):
    rows: Stream
    """The corpus, with each of its rows as one document."""
    min_documents: int

    def contexts(self, tree: Tree) -> Contexts:
        """Only the features that enough rows hold."""
        return contexts_of(tree, history_of(passage_of(self.rows), tree), self.min_documents, self._sources())

    def taught(self, stream: Stream, words: int) -> Bools:
        """Which tokens to learn from.

        A pair of words that too few rows hold counts only once, so that repeating it cannot push it through the
        features of its word classes. `<unk>` stands for the words that were too rare: were it likely, so would junk be.
        """
        common = frequent_events(_pairs(self.rows.ids, words)[:, None], self.min_documents, self._sources())
        pairs = _pairs(stream.ids, words)
        taught = np.isin(pairs, common)
        taught[np.unique(pairs, return_index=True)[1]] = True
        taught[stream.ids == UNKNOWN] = False
        return taught

    def _sources(self) -> Int32s:
        lengths = np.diff(self.rows.documents)
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def _pairs(ids: Int32s, words: int) -> Int64s:
    pairs: Int64s = np.append(END, ids[:-1]).astype(np.int64) * words + ids
    return pairs
