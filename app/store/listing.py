"""What a server must know to answer requests, read from the catalogue in one go so that inference never has to."""

from dataclasses import dataclass, field

import sqlalchemy as sql

from wordprior.app.jobs.records import UNFINISHED
from wordprior.app.store.catalogue import Connection, Row, revision_of
from wordprior.app.store.tables import corpora, jobs, keys, models, tombstones, versions


@dataclass(frozen=True)
class Listing:
    revision: int = -1
    current: dict[str, int] = field(default_factory=dict)
    versions: dict[tuple[str, int], Row] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)
    """Of every possible input."""
    tombstones: dict[int, Row] = field(default_factory=dict)
    training: frozenset[str] = frozenset()
    keys: dict[str, frozenset[str]] = field(default_factory=dict)
    """From a query key's digest to the models that it reaches."""

    def is_behind(self, inputs: dict[str, int]) -> bool:
        return any(self.revisions.get(source, revision) != revision for source, revision in inputs.items())

    def deletions_since(self, inputs: dict[str, int]) -> list[Row]:
        return [
            row for row in self.tombstones.values() if row.revision > inputs.get(f"corpus:{row.corpus}", row.revision)
        ]


def read_listing(connection: Connection, previous: Listing) -> Listing:
    if (revision := revision_of(connection)) == previous.revision:
        return previous
    outline = sql.select(*(column for column in versions.c if column.name not in ("options", "metrics")))
    served = connection.execute(models.select()).all()
    revisions = {f"model:{row.name}": row.revision for row in served}
    revisions |= {
        f"corpus:{name}": at for name, at in connection.execute(sql.select(corpora.c.name, corpora.c.revision))
    }
    kept = set(connection.scalars(sql.select(tombstones.c.revision)))
    oldest_new = min(kept - previous.tombstones.keys(), default=revision + 1)
    fresh = connection.execute(tombstones.select().where(tombstones.c.revision >= oldest_new))
    known = previous.tombstones | {row.revision: row for row in fresh}
    return Listing(
        revision=revision,
        current={row.name: row.version for row in served},
        versions={(row.model, row.version): row for row in connection.execute(outline)},
        revisions=revisions,
        tombstones={at: known[at] for at in kept},
        training=frozenset(connection.scalars(sql.select(jobs.c.model).where(UNFINISHED))),
        keys={row.digest: frozenset(row.models) for row in connection.execute(keys.select())},
    )
