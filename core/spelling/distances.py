"""The edit distances from one word to several, a swap counting as one edit, by Hyyrö's bit vectors.

Each step of one comparison waits for the last, so the words take their steps side by side, which vectorizes.
"""

import numpy as np

from wordprior.core.arrays import Int32s, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.spelling.letters import Spellings

LANES = 16
# The rows of the room to work in. At fixed places in one array, the compiler can see that they do not overlap.
_DISTANCE, _UP, _DOWN, _DIAGONAL, _MATCH, _PREVIOUS, _START, _LENGTH, ROOM = range(0, 9 * LANES, LANES)


@lean_inlined
def mark_places(word: Int32s, matches: Int64s) -> None:
    """For each letter's lowest byte, a bit for every place that it has in the word."""
    for letter in range(len(matches)):
        matches[letter] = 0
    for position in range(len(word)):
        matches[word[position] & 255] |= 1 << position


@lean_kernel
def edit_distances(matches: Int64s, length: int, lexicon: Spellings, words: Int32s, room: Int64s) -> None:
    """Leaves at the start of `room` the distances from the marked word, of this length, to up to LANES words."""
    (letters, offsets), longest = lexicon, 0
    for lane in range(len(words)):
        room[_START + lane] = start = offsets[np.uint32(words[lane])]
        room[_LENGTH + lane] = size = offsets[np.uint32(words[lane] + 1)] - start
        longest = max(longest, size)
    for lane in range(LANES):
        room[_DISTANCE + lane], room[_UP + lane] = length, -1
        room[_DOWN + lane] = room[_DIAGONAL + lane] = room[_PREVIOUS + lane] = 0
    for position in range(longest):
        for lane in range(len(words)):
            letter = letters[np.uint64(min(room[_START + lane] + position, len(letters) - 1))]
            room[_MATCH + lane] = matches[np.uint8(letter)]
        for lane in range(LANES):
            match, up, down = room[_MATCH + lane], room[_UP + lane], room[_DOWN + lane]
            swapped = ((~room[_DIAGONAL + lane] & match) << 1) & room[_PREVIOUS + lane]
            diagonal = (((match & up) + up) ^ up) | match | down | swapped
            more, less = down | ~(diagonal | up), diagonal & up
            change = (more >> (length - 1) & 1) - (less >> (length - 1) & 1)
            room[_DISTANCE + lane] += change if position < room[_LENGTH + lane] else 0
            more = more << 1 | 1
            room[_UP + lane], room[_DOWN + lane] = less << 1 | ~(diagonal | more), diagonal & more
            room[_DIAGONAL + lane], room[_PREVIOUS + lane] = diagonal, match
