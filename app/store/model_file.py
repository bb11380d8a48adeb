"""A model version as one file: a header, a JSON manifest, then raw little-endian arrays, ready to be mapped."""

import math
import mmap
import struct
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
import orjson
import xxhash

from wordprior.app.kinds import all_kinds
from wordprior.core.arrays import require
from wordprior.core.bundle import flatten, rebuild
from wordprior.core.errors import MalformedModelError

FORMAT = 1
MAGIC = b"wordprior\0\r\n"
HEADER = struct.Struct("<12sIQQ")  # magic, format, the manifest's length, XXH3 of all that follows
ALIGNMENT = 64
DTYPES = {np.dtype(code).str for code in "?bBhHiIqQefd"}
MAPS: WeakSet[mmap.mmap] = WeakSet()
"""Those that are open. Each holds memory, a descriptor, and its file's place on the disk."""


class ModelFile(NamedTuple):
    kind: str
    options: dict[str, Any]
    metrics: dict[str, Any]
    model: Any


def save(path: Path, contents: ModelFile) -> None:
    tree, arrays = flatten(contents.model)
    shapes = [(array.dtype.str, array.shape) for array in arrays]
    manifest = orjson.dumps(contents._asdict() | {"model": tree, "arrays": shapes}, option=orjson.OPT_SERIALIZE_NUMPY)
    checksum = xxhash.xxh3_64(manifest)
    with path.open("wb") as file:
        file.write(bytes(HEADER.size) + manifest)
        for array in arrays:
            for piece in (bytes(-file.tell() % ALIGNMENT), array.ravel().view(np.uint8).data):
                checksum.update(piece)
                file.write(piece)
        file.seek(0)
        file.write(HEADER.pack(MAGIC, FORMAT, len(manifest), checksum.intdigest()))


def load(path: Path, *, trusted: bool) -> ModelFile:
    """Maps a model. Its checksum is always verified; a file from elsewhere has its every id and offset checked too."""
    with path.open("rb") as file:
        header = file.read(HEADER.size)
        require(len(header) == HEADER.size and header.startswith(MAGIC), "it is not a wordprior model file")
        # Copy-on-write pages are shared between processes, yet give numba the signature that training compiled.
        MAPS.add(mapping := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    mapped = memoryview(mapping)
    _, file_format, length, checksum = HEADER.unpack(header)
    require(file_format == FORMAT, f"it has format {file_format}, and this release reads format {FORMAT}")
    require(xxhash.xxh3_64_intdigest(mapped[HEADER.size :]) == checksum, "its checksum does not match")
    try:
        position = HEADER.size + length
        manifest, arrays = orjson.loads(mapped[HEADER.size : position]), []
        for dtype, shape in manifest["arrays"]:
            require(dtype in DTYPES and min(shape) >= 0, "an array's type")
            position += -position % ALIGNMENT
            arrays.append(np.frombuffer(mapped, dtype, math.prod(shape), position).reshape(shape))
            position += arrays[-1].nbytes
        kind = all_kinds()[manifest["kind"]]
        model = rebuild(manifest["model"], arrays, trusted=trusted)
        require(isinstance(model, kind.model), f"it does not hold a model of kind {kind.name}")
        return ModelFile(kind.name, {**manifest["options"]}, {**manifest["metrics"]}, model)
    except MalformedModelError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise MalformedModelError(f"The model is malformed: its manifest cannot be read ({error}).") from error
