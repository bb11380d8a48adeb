"""Features of how lately, how often and after what words each choice was already made in this document."""

import numpy as np

from wordprior.core.arrays import Int32Matrix
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.maxent.casts import wide
from wordprior.core.language.maxent.history import History, agreement, word_before
from wordprior.core.language.maxent.tree import BANDS, DEPTH, Tree
from wordprior.core.language.stream import UNKNOWN

WINDOW = 2048
RECENCY_KINDS = 3
_CLASS_WINDOW = 96
_MOST_STEPS = 64
_LONGEST_MATCH = 5
_MATCHES = 2 * _LONGEST_MATCH + 2
_DISTANCE_BUCKETS = np.searchsorted([1, 2, 3, 5, 8, 14, 24, 48, 96, 200, 400, 900], np.arange(WINDOW + 1))
_COUNT_BUCKETS = np.searchsorted([1, 2, 3, 5, 8, 14, 28], np.arange(_CLASS_WINDOW + _MOST_STEPS + 1))
_DISTANCES, _COUNTS = int(_DISTANCE_BUCKETS[-1]) + 1, int(_COUNT_BUCKETS[-1]) + 1
_TABLE = DEPTH * BANDS * _DISTANCES * max(_MATCHES, _COUNTS)
RECENCY_WEIGHTS = RECENCY_KINDS * _TABLE

# The columns of a tally, which has a row for each child.
TALLY_COLUMNS = 5
_COUNT, _NEAREST, _MATCH, _MATCH_COUNT, _MATCH_NEAREST = range(TALLY_COLUMNS)


@lean_inlined
def _note(
    history: History, position: int, earlier: int, child: int, tally: Int32Matrix, seen: Int32Matrix, found: int
) -> int:
    """Counts an earlier choice of a child. They are met nearest first."""
    if history.words[earlier] == UNKNOWN:  # or else a run of junk would be the likeliest text of all
        return found
    distance = position - earlier
    match = agreement(history.classes, history.ages, position, earlier, _LONGEST_MATCH + 1)
    if match:
        words = agreement(history.words, history.ages, position, earlier, min(match, _LONGEST_MATCH))
        match = 2 * words + (match > words) if words else 1
    if tally[child, _COUNT] == 0:
        tally[child, _NEAREST], tally[child, _MATCH], seen[found, 0] = distance, -1, child
        found += 1
    tally[child, _COUNT] += 1
    if match > tally[child, _MATCH]:
        tally[child, _MATCH], tally[child, _MATCH_COUNT], tally[child, _MATCH_NEAREST] = match, 0, distance
    tally[child, _MATCH_COUNT] += match == tally[child, _MATCH]
    return found


@lean_kernel
def recent_children(
    tree: Tree,
    history: History,
    position: int,
    parent: int,
    depth: int,
    latest: int,
    tally: Int32Matrix,
    seen: Int32Matrix,
) -> int:
    """Lists in `seen` each child that was chosen lately, followed by its features, and returns how many there are.

    `latest` is the last position before this one whose word is of the parent's class. `tally` is left all zeros.
    """
    first, horizon = tree.children[parent], position - min(history.ages[position], WINDOW)
    found = wide(0)
    if depth == 0:  # the last few classes, and further back, those that followed the last word's class
        near = max(horizon, position - _CLASS_WINDOW)
        for earlier in range(position - 1, near - 1, -1):
            found = _note(history, position, earlier, history.classes[earlier] - first, tally, seen, found)
        latest = history.same_class[position - 1] if position > horizon else -1
    for _ in range(_MOST_STEPS):
        if latest < horizon:
            break
        if depth == 0:
            if latest + 1 < near:
                found = _note(history, position, latest + 1, history.classes[latest + 1] - first, tally, seen, found)
        elif tree.paths[history.words[latest], depth - 1] == parent:
            found = _note(
                history, position, latest, tree.paths[history.words[latest], depth] - first, tally, seen, found
            )
        latest = history.same_class[latest]

    last_band = depth * BANDS + tree.bands[tree.paths[word_before(history, position, wide(1)), 1]]
    for index in range(found):
        child = seen[index, 0]
        band, match = depth * BANDS + tree.bands[first + child], tally[child, _MATCH]
        distance, count = _DISTANCE_BUCKETS[tally[child, _NEAREST]], _COUNT_BUCKETS[tally[child, _COUNT]]
        match_distance = _DISTANCE_BUCKETS[tally[child, _MATCH_NEAREST]]
        seen[index, 1] = (band * _DISTANCES + distance) * _COUNTS + count
        seen[index, 2] = _TABLE + (band * _MATCHES + match) * _COUNTS + _COUNT_BUCKETS[tally[child, _MATCH_COUNT]]
        seen[index, 3] = 2 * _TABLE + (last_band * _MATCHES + match) * _DISTANCES + match_distance
        tally[child, _COUNT] = 0
    return found
