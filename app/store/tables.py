"""The catalogue's tables. A change here needs a migration.

An input of a training is named `corpus:NAME` or `model:NAME`; `inputs` maps each to its revision when it was read.
"""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, MetaData, String, Table

metadata = MetaData()

# One row. Every write locks it, so writes have one order, and `revision` tells servers when to look again.
state = Table(
    "state",
    metadata,
    Column("id", String, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

corpora = Table(
    "corpora",
    metadata,
    Column("name", String, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("parts", JSON, nullable=False),
    Column("next_id", BigInteger, nullable=False),
    Column("mapping", JSON, nullable=False),
    Column("detected", JSON, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# Deleted documents, which versions trained before `revision` must hide.
tombstones = Table(
    "tombstones",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("corpus", String, nullable=False),
    Column("ids", JSON, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("name", String, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("model", String, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("file", String, nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("inputs", JSON, nullable=False),
    Column("auto_retrain", Boolean, nullable=False),
    Column("training_seconds", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("options", JSON, nullable=False),
    Column("metrics", JSON, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("model", String, nullable=False),
    Column("kind", String),
    Column("reason", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("stage", String),
    Column("progress", Double, nullable=False, default=0),
    Column("error", String),
    Column("version", Integer),
    Column("inputs", JSON, nullable=False),
    Column("auto_retrain", Boolean, nullable=False),
    Column("upload", String),
    Column("pinned", JSON, nullable=False, default=[]),  # files that must stay while it runs
    Column("owner", String),  # the process that holds its lease
    Column("crashes", Integer, nullable=False, default=0),
    Column("revision", BigInteger),  # at which it was published
    Column("not_before", Double, nullable=False, default=0),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("ended_at", Double),
    Column("options", JSON, nullable=False),
)

processes = Table(
    "processes",
    metadata,
    Column("id", String, primary_key=True),
    Column("beats", BigInteger, nullable=False, default=0),
    Column("serving", BigInteger),  # the revision that it answers from, if it serves
)

keys = Table(
    "keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("name", String, nullable=False),
    Column("models", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
)
