"""Small corpora for tests of the service."""

import numpy as np

CATS = "the cat sat on the mat\nthe cat ate the fish\nthe dog sat on the log\n"
ENDLESS = {"inference": "gibbs", "sweeps": 1000}
"""With `zipf_lines`, n-gram options that train for long enough to be interrupted."""


def zipf_lines(count, seed=0):
    words = np.random.default_rng(seed).zipf(1.3, (count, 12)) % 5000
    return "".join(" ".join(f"w{word}" for word in line) + "\n" for line in words.tolist())
