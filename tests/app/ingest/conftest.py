import orjson
import pytest

from wordprior.app.ingest import unpacking
from wordprior.app.ingest.reading import Hints, Limits, Reading
from wordprior.core.corpus import DOCUMENTS


class Read(list):
    """The documents of a file, as flat dicts, with what was found out about it."""

    def __init__(self, reading):
        batches = list(reading)
        for batch in batches:
            assert batch.schema == DOCUMENTS
            batch.validate(full=True)
        rows = [row for batch in batches for row in batch.to_pylist()]
        for row in rows:
            fields = orjson.loads(row["fields"])
            assert not fields.keys() & {"id", "text"}
            self.append(({} if row["id"] is None else {"id": row["id"]}) | {"text": row["text"]} | fields)
        self.texts, self.continues = [row["text"] for row in rows], [row["continues"] for row in rows]
        self.detected, self.mapping = orjson.loads(orjson.dumps(reading.detected)), reading.mapping


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("ingest") / "upload"

    def read(content, filename=None, limits=None, content_type=None, remembered=None, chunk=None, **hints):
        """A small `chunk` puts the joins between blocks everywhere."""
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reading = Reading(path, Hints(filename=filename, **hints), limits or Limits(), content_type, remembered)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(unpacking, "CHUNK_BYTES", chunk or unpacking.CHUNK_BYTES)
            return Read(reading)

    return read
