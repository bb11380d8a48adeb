"""Damages a model file in many ways, with its checksum kept right, and asks whatever loads for all that it offers.

`python -m tests.mutation COUNT FILE...` tries COUNT of each file's mutations, and prints those that are neither refused
nor harmless. It is a process of its own, since a kernel that goes astray takes the process with it.
"""

import copy
import faulthandler
import math
import random
import resource
import sys
import tempfile
import traceback
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import orjson
import xxhash
from starlette.testclient import TestClient

from tests.reference import model_operations
from wordprior.app.application import create_app
from wordprior.app.kinds import all_kinds
from wordprior.app.settings import Settings
from wordprior.app.store import model_file
from wordprior.app.store.model_file import ALIGNMENT, FORMAT, HEADER, MAGIC
from wordprior.app.store.shelf import Shelf
from wordprior.core.errors import InputError, MalformedModelError

MEMORY_BYTES, SECONDS = 6 * 2**30, 300


def _extreme(array, end):
    if array.dtype.kind == "b":
        return end == "max"
    return getattr((np.finfo if array.dtype.kind == "f" else np.iinfo)(array.dtype), end)


def _some(array, value, share=0.3):
    """The ends stay, since they are what a careless check looks at."""
    chosen = np.random.default_rng(0).random(array.size) < share
    chosen[:1] = chosen[-1:] = array.size <= 2
    return np.where(chosen.reshape(array.shape), np.array(value).astype(array.dtype), array)


ARRAY_CHANGES = {
    "empty": lambda array: array[:0],
    "shorter": lambda array: array[:-1],
    "longer": lambda array: np.concatenate([array, array[-1:]]),
    "narrower": lambda array: array[..., : array.shape[-1] // 2],
    "zeros": np.zeros_like,
    "ones": np.ones_like,
    "highest": lambda array: _some(array, _extreme(array, "max")),
    "lowest": lambda array: _some(array, _extreme(array, "min")),
    "negative": lambda array: _some(array, -1),
    "beyond": lambda array: _some(array, array.max(initial=0) + 1),
    "largest": lambda array: np.full_like(array, array.max(initial=0)),
    "shuffled": lambda array: np.random.default_rng(0).permutation(array.copy()),
    "nan": lambda array: _some(array, math.nan if array.dtype.kind == "f" else 0),
    "infinite": lambda array: _some(array, math.inf if array.dtype.kind == "f" else 1),
}
NUMBER_CHANGES = {
    "zero": lambda number: 0,
    "negative": lambda number: -1,
    "less": lambda number: number - 1,
    "more": lambda number: number + 1,
    "large": lambda number: 2**31 - 1,
    "huge": lambda number: 2**62 if isinstance(number, int) else 1e308,
}
SEQUENCE_CHANGES = {
    "empty": lambda items: items[:0],
    "shorter": lambda items: items[:-1],
    "longer": lambda items: items + items[-1:],
    "reversed": lambda items: items[::-1],
}


def unpack(content):
    """A model file's manifest, with each array in its place."""
    position = HEADER.size + HEADER.unpack_from(content)[2]
    manifest, arrays = orjson.loads(content[HEADER.size : position]), []
    for dtype, shape in manifest.pop("arrays"):
        position += -position % ALIGNMENT
        arrays.append(np.frombuffer(content, dtype, math.prod(shape), position).reshape(shape))
        position += arrays[-1].nbytes

    def filled(node):
        if isinstance(node, dict):
            return arrays[node["array"]] if set(node) == {"array"} else {key: filled(node[key]) for key in node}
        return list(map(filled, node)) if isinstance(node, list) else node

    return manifest | {"model": filled(manifest["model"])}


def pack(manifest):
    arrays = []
    tree = orjson.dumps(manifest, default=lambda array: arrays.append(array) or {"array": len(arrays) - 1})
    body = bytearray(orjson.dumps(orjson.loads(tree) | {"arrays": [(one.dtype.str, one.shape) for one in arrays]}))
    length = len(body)
    for array in arrays:
        body += bytes(-(HEADER.size + len(body)) % ALIGNMENT) + array.tobytes()
    return HEADER.pack(MAGIC, FORMAT, length, xxhash.xxh3_64_intdigest(body)) + body


def _changes_of(value):
    if isinstance(value, np.ndarray):
        return ARRAY_CHANGES
    if isinstance(value, bool):
        return {"flipped": lambda flag: not flag}
    if isinstance(value, int | float):
        return NUMBER_CHANGES
    return SEQUENCE_CHANGES if isinstance(value, list | str) else {"null": lambda _: None}


def _sizes_in(node):
    if isinstance(node, np.ndarray | list):
        yield from getattr(node, "shape", [len(node)])
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _sizes_in(child)


def _resized(node, old, new):
    """Cuts every list and axis of one length, and offsets that are one longer, so that shapes still agree."""
    cuts = {old: slice(new), old + 1: slice(new + 1)}
    if isinstance(node, np.ndarray):
        return node[tuple(cuts.get(size, slice(None)) for size in node.shape)]
    if isinstance(node, list):
        return [_resized(item, old, new) for item in node[: new if len(node) == old else None]]
    return {key: _resized(node[key], old, new) for key in node} if isinstance(node, dict) else node


def mutations(node, steps=("model",)):
    """Each one's name, such as `trie.words:shuffled`, the steps to its place in the manifest, and its change."""
    place = ".".join(str(step) for step in steps[1:] if step != "fields")
    for name, change in _changes_of(node).items():
        yield f"{place}:{name}", steps, change
    if isinstance(node, dict):
        for old in sorted(set(_sizes_in(node)) - {0}):
            for new in sorted({0, 1, old - 1} - {old}):
                yield f"{place}:{old}-to-{new}", steps, partial(_resized, old=old, new=new)
        for key, child in node["fields"].items():
            yield from mutations(child, (*steps, "fields", key))
    elif isinstance(node, list):
        for index, child in enumerate(node[:2]):
            yield from mutations(child, (*steps, index))


def mutated(node, steps, change):
    if not steps:
        return change(node)
    changed = copy.copy(node)
    changed[steps[0]] = mutated(node[steps[0]], steps[1:], change)
    return changed


def _replies(client, operations, path):
    contents = model_file.load(path, trusted=False)
    kind = all_kinds()[contents.kind]
    kind.warm(contents.model)
    served = SimpleNamespace(name="mutant", version=1, kind=kind, model=contents.model, behind=False)
    with patch.object(Shelf, "peek", lambda *_: served):
        return [(operation, client.request(**operation.example()).status_code) for operation in operations]


def _try_file(client, source, count, scratch):
    manifest = unpack(source.read_bytes())
    replies = _replies(client, model_operations(client.app.openapi()), source)
    operations = [operation for operation, status in replies if status != 400]
    assert operations
    every = list(mutations(manifest["model"]))
    for name, steps, change in random.Random(0).sample(every, min(count, len(every))):
        print("trying", source.name, name, file=sys.stderr, flush=True)
        faulthandler.dump_traceback_later(SECONDS, exit=True)
        scratch.unlink(missing_ok=True)  # the last one may still be mapped
        scratch.write_bytes(pack(mutated(manifest, steps, change)))
        try:
            failures = [operation.path for operation, status in _replies(client, operations, scratch) if status >= 500]
        except (InputError, MalformedModelError):
            continue
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            failures = [f"{error!r} at {Path(frame.filename).name}:{frame.lineno}"]
        if failures:
            print(source.name, name, *failures, flush=True)


def main(count, *files):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    faulthandler.enable()
    warnings.simplefilter("ignore", RuntimeWarning)  # absurd numbers overflow, and may
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Settings(data_dir=Path(folder, "data"), trainers=0))
        with TestClient(app, "http://127.0.0.1") as client:
            for file in files:
                _try_file(client, Path(file), int(count), Path(folder, "mutant"))


if __name__ == "__main__":
    main(*sys.argv[1:])
