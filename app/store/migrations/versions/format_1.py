"""The first format."""

import secrets

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "corpora",
        sql.Column("name", sql.String(), nullable=False),
        sql.Column("revision", sql.BigInteger(), nullable=False),
        sql.Column("parts", sql.JSON(), nullable=False),
        sql.Column("next_id", sql.BigInteger(), nullable=False),
        sql.Column("mapping", sql.JSON(), nullable=False),
        sql.Column("detected", sql.JSON(), nullable=False),
        sql.Column("updated_at", sql.Double(), nullable=False),
        sql.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "jobs",
        sql.Column("id", sql.String(), nullable=False),
        sql.Column("model", sql.String(), nullable=False),
        sql.Column("kind", sql.String(), nullable=True),
        sql.Column("reason", sql.String(), nullable=False),
        sql.Column("status", sql.String(), nullable=False),
        sql.Column("stage", sql.String(), nullable=True),
        sql.Column("progress", sql.Double(), nullable=False),
        sql.Column("error", sql.String(), nullable=True),
        sql.Column("version", sql.Integer(), nullable=True),
        sql.Column("inputs", sql.JSON(), nullable=False),
        sql.Column("auto_retrain", sql.Boolean(), nullable=False),
        sql.Column("upload", sql.String(), nullable=True),
        sql.Column("pinned", sql.JSON(), nullable=False),
        sql.Column("owner", sql.String(), nullable=True),
        sql.Column("crashes", sql.Integer(), nullable=False),
        sql.Column("revision", sql.BigInteger(), nullable=True),
        sql.Column("not_before", sql.Double(), nullable=False),
        sql.Column("created_at", sql.Double(), nullable=False),
        sql.Column("started_at", sql.Double(), nullable=True),
        sql.Column("ended_at", sql.Double(), nullable=True),
        sql.Column("options", sql.JSON(), nullable=False),
        sql.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_jobs_status"), "jobs", ["status"], unique=False)
    op.create_table(
        "keys",
        sql.Column("id", sql.String(), nullable=False),
        sql.Column("digest", sql.String(), nullable=False),
        sql.Column("name", sql.String(), nullable=False),
        sql.Column("models", sql.JSON(), nullable=False),
        sql.Column("created_at", sql.Double(), nullable=False),
        sql.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "models",
        sql.Column("name", sql.String(), nullable=False),
        sql.Column("version", sql.Integer(), nullable=False),
        sql.Column("revision", sql.BigInteger(), nullable=False),
        sql.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "processes",
        sql.Column("id", sql.String(), nullable=False),
        sql.Column("beats", sql.BigInteger(), nullable=False),
        sql.Column("serving", sql.BigInteger(), nullable=True),
        sql.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "state",
        sql.Column("id", sql.String(), nullable=False),
        sql.Column("revision", sql.BigInteger(), nullable=False),
        sql.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tombstones",
        sql.Column("revision", sql.BigInteger(), autoincrement=False, nullable=False),
        sql.Column("corpus", sql.String(), nullable=False),
        sql.Column("ids", sql.JSON(), nullable=False),
        sql.PrimaryKeyConstraint("revision"),
    )
    op.create_table(
        "versions",
        sql.Column("model", sql.String(), nullable=False),
        sql.Column("version", sql.Integer(), nullable=False),
        sql.Column("kind", sql.String(), nullable=False),
        sql.Column("file", sql.String(), nullable=False),
        sql.Column("size_bytes", sql.BigInteger(), nullable=False),
        sql.Column("inputs", sql.JSON(), nullable=False),
        sql.Column("auto_retrain", sql.Boolean(), nullable=False),
        sql.Column("training_seconds", sql.Double(), nullable=False),
        sql.Column("created_at", sql.Double(), nullable=False),
        sql.Column("options", sql.JSON(), nullable=False),
        sql.Column("metrics", sql.JSON(), nullable=False),
        sql.PrimaryKeyConstraint("model", "version"),
    )
    op.execute(sql.text("INSERT INTO state (id, revision) VALUES (:id, 0)").bindparams(id=secrets.token_hex(8)))
