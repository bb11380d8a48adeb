"""Learns the channel: how often each piece of a word is written as another."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from wordprior.core.arrays import Bytes, Float64Matrix, Float64s, Int32Matrix
from wordprior.core.spelling.channel import (
    EMPTY,
    END,
    INSIDE,
    LONGEST_PIECE,
    NEVER,
    NO_PIECE,
    SHARPNESS,
    START,
    STEPS_PER_NAT,
    Channel,
)
from wordprior.core.spelling.letters import VOWELS, base, is_optional, neighbouring_keys, sound

Edit = tuple[int, str, str]

MOST_LETTERS = 255
MOST_PIECES = 1024

# The default channel: the chance of each edit at one letter of a word that is known to be misspelt.
SWAP, DOUBLING, UNDOUBLING = 0.02, 0.012, 0.2
OMISSION, OPTIONAL_OMISSION = 0.03, 0.4
INSERTION, VOWEL_INSERTION = 0.0008, 0.003
SUBSTITUTION, NEIGHBOUR, SOUND_ALIKE, ACCENT_LOST, ACCENT_GAINED = 0.0005, 0.004, 0.012, 0.3, 0.02
FIRST_LETTER = 0.3
"""People get the first letter wrong this much less often."""

_DEFAULT_PAIRS = 200
"""The default channel weighs as much as this many pairs…"""
_DEFAULT_SHARE = 0.2
"""…and never less than this, since a list of misspellings seldom has slips of the hand."""
_DISCOUNT, _UNSEEN_USES, _USES_PER_PLACE = 0.3, 10, 30


def learn_channel(pairs: list[tuple[str, str]], letters: list[str]) -> Channel:
    """The channel of (written, meant) words, of which there may be none. `letters` come commonest first."""
    alphabet = letters[:MOST_LETTERS]
    edits: dict[Edit, float] = defaultdict(float)
    words: dict[str, float] = defaultdict(float)
    for (written, meant), weight in zip(pairs, _weights(pairs), strict=True):
        words[meant] += weight
        for edit in _edits(meant, written):
            edits[edit] += weight
    pieces = _choose_pieces(edits, alphabet)
    share = _DEFAULT_SHARE + (1 - _DEFAULT_SHARE) * _DEFAULT_PAIRS / (_DEFAULT_PAIRS + len(pairs))
    chances = (1 - share) * _learnt_chances(edits, words, pieces)
    default = share * _default_chances(alphabet)
    for place, weight in ((START, FIRST_LETTER), (INSIDE, 1), (END, 1)):
        chances[place, : len(default), : len(default)] += weight * default
    classes = np.zeros(max(map(ord, alphabet), default=0) + 1, np.uint8)
    classes[list(map(ord, alphabet))] = np.arange(1, len(alphabet) + 1)
    slips = _costs(share**0.5 * np.array([SWAP, DOUBLING, UNDOUBLING])).tolist()
    return Channel(classes, _longer_pieces(pieces, alphabet), _costs(chances), *slips)


def _weights(pairs: list[tuple[str, str]]) -> list[float]:
    """Lists of misspellings give each one once, so they overstate wild ones, and words that have many."""
    variants = Counter(meant for _, meant in pairs)
    return [OSA.distance(written, meant) ** -1.5 * variants[meant] ** -0.35 for written, meant in pairs]


def _costs(chances: Float64s) -> Bytes:
    with np.errstate(divide="ignore"):
        costs: Bytes = np.clip(np.rint(-STEPS_PER_NAT * SHARPNESS * np.log(chances)), 1, NEVER).astype(np.uint8)
    return costs


def _place(start: int, end: int, length: int) -> int:
    return START if start == 0 else END if end == length else INSIDE


def _edits(meant: str, written: str) -> Iterator[Edit]:
    """(place, α, β) for every short stretch of the words' alignment that holds a difference."""
    cuts, differences = [(0, 0)], [0]
    for tag, start, end, written_start, written_end in Levenshtein.opcodes(meant, written).as_list():
        for step in range(1, max(end - start, written_end - written_start) + 1):
            cuts.append((min(start + step, end), min(written_start + step, written_end)))
            differences.append(differences[-1] + (tag != "equal"))
    for first, (i, j) in enumerate(cuts):
        for last in range(first + 1, len(cuts)):
            end, written_end = cuts[last]
            if end - i > LONGEST_PIECE or written_end - j > LONGEST_PIECE:
                break
            if differences[last] > differences[first]:
                yield _place(i, end, len(meant)), meant[i:end], written[j:written_end]


def _choose_pieces(edits: dict[Edit, float], alphabet: list[str]) -> dict[str, int]:
    """Numbers the letters, then the pieces that are edited most. Piece 2 stands for any rare letter."""
    uses: dict[str, float] = defaultdict(float)
    for (_, meant, written), count in edits.items():
        if count > _DISCOUNT:
            uses[meant] += count
            uses[written] += count
    pieces = {"": EMPTY} | {letter: number for number, letter in enumerate(alphabet, 3)}
    for piece in sorted(uses, key=lambda piece: -uses[piece]):
        if len(pieces) + 1 + LONGEST_PIECE <= MOST_PIECES and all(letter in pieces for letter in piece):
            for length in range(2, len(piece) + 1):
                pieces.setdefault(piece[:length], len(pieces) + 2)
    return pieces


def _longer_pieces(pieces: dict[str, int], alphabet: list[str]) -> Int32Matrix:
    longer = np.full((len(pieces) + 2, len(alphabet) + 1), NO_PIECE, np.int32)
    longer[EMPTY, 0] = 2
    for piece, number in pieces.items():
        if piece:
            longer[pieces[piece[:-1]], pieces[piece[-1]] - 2] = number
    return longer


def _learnt_chances(edits: dict[Edit, float], words: dict[str, float], pieces: dict[str, int]) -> Float64s:
    """P(α → β | place) = (count(α → β, place) + m · P(α → β)) / (count(α, place) + m)."""
    size = len(pieces) + 2
    edited, used = np.zeros((3, size, size)), np.zeros((3, size, 1))
    for (place, meant, written), count in edits.items():
        if meant in pieces and written in pieces:
            edited[place, pieces[meant], pieces[written]] = count
    for word, count in words.items():
        for start, length in product(range(len(word) + 1), range(LONGEST_PIECE + 1)):
            if start + length <= len(word) and (piece := pieces.get(word[start : start + length])) is not None:
                used[_place(start, start + length, len(word)), piece] += count
    anywhere = np.maximum(edited.sum(axis=0) - _DISCOUNT, 0) / (used.sum(axis=0) + _UNSEEN_USES)
    chances: Float64s = (np.maximum(edited - _DISCOUNT, 0) + _USES_PER_PLACE * anywhere) / (used + _USES_PER_PLACE)
    return chances


def _default_chances(alphabet: list[str]) -> Float64Matrix:
    """[meant, written] for the empty piece and the single letters."""
    chances = np.full((len(alphabet) + 3, len(alphabet) + 3), SUBSTITUTION)
    chances[:, EMPTY], chances[EMPTY] = OMISSION, INSERTION
    chances[:, NO_PIECE] = chances[NO_PIECE] = chances[EMPTY, EMPTY] = 0
    neighbours = neighbouring_keys()
    described = [(number, letter, base(letter), sound(letter)) for number, letter in enumerate(alphabet, 3)]
    for row, meant, meant_base, meant_sound in described:
        if is_optional(meant):
            chances[row, EMPTY] = OPTIONAL_OMISSION
        if meant_base in VOWELS or is_optional(meant):
            chances[EMPTY, row] = VOWEL_INSERTION
        for column, written, written_base, written_sound in described:
            if meant_base == written_base:
                chances[row, column] = ACCENT_LOST if written == meant_base else ACCENT_GAINED
            elif meant_sound == written_sound and is_optional(meant) == is_optional(written):
                chances[row, column] = SOUND_ALIKE
            elif (meant, written) in neighbours:
                chances[row, column] = NEIGHBOUR
    return chances
