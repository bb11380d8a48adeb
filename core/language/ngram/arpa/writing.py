"""Writes a model as ARPA, in constant memory."""

from collections.abc import Iterator

import numpy as np

from wordprior.core.arrays import Bytes, Int64s
from wordprior.core.kernels import lean_inlined, lean_kernel
from wordprior.core.language.ngram.arpa import CHARACTER_NAMES, LN_10
from wordprior.core.language.ngram.model import NgramModel
from wordprior.core.language.ngram.trie import Nodes, lower_bound
from wordprior.core.text.strings import Strings, strings_from

_BUFFER_BYTES = 1 << 20
_NUMBER_BYTES = 32
_TAB, _NEWLINE, _BLANK, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def write_arpa(model: NgramModel) -> Iterator[bytes]:
    trie, words = model.trie, model.lexicon.words
    if model.lexicon.tokenizer == "characters":
        words = strings_from([CHARACTER_NAMES.get(word, word) for word in words.to_list()])
    longest_line = trie.order * (int(np.diff(words.offsets).max()) + 1) + _NUMBER_BYTES
    buffer = np.empty(_BUFFER_BYTES + longest_line, np.uint8)
    counts = "".join(f"ngram {order}={count}\n" for order, count in enumerate(np.diff(trie.levels), 1))
    yield f"\\data\\\n{counts}".encode()
    for order in range(1, trie.order + 1):
        yield f"\n\\{order}-grams:\n".encode()
        node, last, path = trie.level(order).start, trie.level(order).stop, np.empty(order, np.int64)
        while node < last:
            node, size = _write_lines(trie.nodes, words, path, node, last, order < trie.order, buffer)
            yield buffer[:size].tobytes()
    yield b"\n\\end\\\n"


@lean_kernel
def _write_lines(
    nodes: Nodes, spellings: Strings, path: Int64s, node: int, last: int, has_backoff: bool, buffer: Bytes
) -> tuple[int, int]:
    """Fills the buffer from this node on, and returns the next node and the size. `path` holds a node's prefixes."""
    words, logprobs, firsts, backoffs, _ = nodes
    data, offsets = spellings
    path[-1], size = node, 0
    for depth in range(len(path) - 2, -1, -1):
        path[depth] = lower_bound(firsts, 0, len(firsts), path[depth + 1] + 1) - 1
    while node < last and size < _BUFFER_BYTES:
        path[-1] = node
        for depth in range(len(path) - 2, -1, -1):
            while firsts[path[depth] + 1] <= path[depth + 1]:
                path[depth] += 1
        size, separator = _write_number(buffer, size, logprobs[node] / LN_10), _TAB
        for prefix in path:
            buffer[size], size, separator = separator, size + 1, _BLANK
            for position in range(offsets[words[prefix]], offsets[words[prefix] + 1]):
                buffer[np.uint64(size)], size = data[np.uint64(position)], size + 1
        if has_backoff:
            buffer[size] = _TAB
            size = _write_number(buffer, size + 1, backoffs[node] / LN_10)
        buffer[size], size, node = _NEWLINE, size + 1, node + 1
    return node, size


@lean_inlined
def _write_number(buffer: Bytes, size: int, value: float) -> int:
    """To the seven digits that a float32 holds, less trailing zeros. A trie's values fit 32 bits as millionths."""
    unit = 1 if abs(value) < 10 else 10
    millionths = np.uint32(int(abs(value) * 1e6 / unit + 0.5) * unit)
    buffer[size] = _MINUS
    first = size + int(value < 0 and millionths > 0)
    point = first + 1 + int(millionths >= 10**7) + int(millionths >= 10**8) + int(millionths >= 10**9)
    for position in range(point + 6, point, -1):
        buffer[np.uint64(position)] = _ZERO + millionths % np.uint32(10)
        millionths //= np.uint32(10)
    for position in range(point - 1, first - 1, -1):
        buffer[position] = _ZERO + millionths % np.uint32(10)
        millionths //= np.uint32(10)
    buffer[point], size = _POINT, point + 7
    while buffer[size - 1] == _ZERO:
        size -= 1
    return size - (size == point + 1)
