"""Any graph at all is refused with a reason, or decoded into paths that it really has."""

import random
from itertools import pairwise

import pytest

from tests.service import ok, refusal

TEXTS = ["", " ", "the", "the value", "zebra", "</s>", "<s>", "<unk>", "a. B", "\n", "\0", "北京", "\u0301", "a </s>"]


@pytest.mark.parametrize("model", ["python", "python-mixture"])
def test_arbitrary_graphs_are_refused_or_decoded(demo, model):
    choose, decoded = random.Random(0), 0
    for _ in range(150):
        nodes = choose.sample([0, 1, 2, 7, 2**31 - 1], 5)
        ends = [(choose.randrange(node + (choose.random() < 0.2)), node) for node in choose.choices(range(1, 5), k=6)]
        arcs = [
            {"source": nodes[a], "target": nodes[b], "text": choose.choice(TEXTS), "score": choose.choice([0, -1e12])}
            for a, b in ends[: choose.randrange(7)]
        ]
        options = {"top_k": choose.choice([1, 50]), "beam": choose.choice([1, 9]), "lm_weight": choose.choice([0, 1e6])}
        reply = demo.post(
            model, "decode-lattice", lattices=[{"arcs": arcs, "context": choose.choice(TEXTS)}], **options
        )
        if not reply.is_success:
            refusal(reply, 422)
            continue
        paths = ok(reply)["results"][0]["paths"]
        decoded += bool(paths)
        assert [path["total"] for path in paths] == sorted((path["total"] for path in paths), reverse=True)
        for path in paths:
            assert all(arcs[a]["target"] == arcs[b]["source"] for a, b in pairwise(path["choices"]))
    assert 10 < decoded < 150
