"""How much a JSON body may hold. Parsed, a body of tiny values takes up to thirty times its own size."""

import numpy as np

from wordprior.app.errors import TooLargeError

MAX_VALUES = 20_000_000
MAX_CONTAINERS = 2_000_000
_PIECE_BYTES = 2**20


def check_json_size(body: bytes) -> None:
    """Counts values and containers without parsing, a piece at a time so that other requests get their turn."""
    if len(body) <= MAX_CONTAINERS or (len(body) <= MAX_VALUES and _openings(body) <= MAX_CONTAINERS):
        return
    plain = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    values = containers = 0
    in_string = np.False_
    for start in range(0, len(plain), _PIECE_BYTES):
        piece = plain[start : start + _PIECE_BYTES]
        quoted = np.logical_xor.accumulate(piece == ord('"')) ^ in_string
        marks, in_string = piece[~quoted], quoted[-1]
        values += int(np.count_nonzero((marks == ord(",")) | (marks == ord(":"))))
        containers += int(np.count_nonzero((marks == ord("[")) | (marks == ord("{"))))
        if values > MAX_VALUES or containers > MAX_CONTAINERS:
            raise TooLargeError(
                f"A JSON body may hold {MAX_VALUES:,} keys and values, and {MAX_CONTAINERS:,} lists and objects. "
                "Send less at a time."
            )


def _openings(body: bytes) -> int:
    """Those within strings too. The two kinds of bracket differ in one bit."""
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) | 0x20 == ord("{")))
