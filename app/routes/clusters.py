"""Looking at clusters, and assigning new items to them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Path, Query
from starlette.responses import StreamingResponse

from wordprior.app.errors import NotFoundError, TooLargeError
from wordprior.app.http.json import encode, new_router
from wordprior.app.http.spreadsheets import csv_rows
from wordprior.app.routes.verbs import MODEL_ERRORS, Served, served_model, stamp, verb
from wordprior.app.schemas.clusters import (
    MAX_CLUSTER_PROBABILITIES,
    Assignment,
    Assignments,
    AssignRequest,
    ClusterList,
    ClusterMap,
    ClusterMember,
    ClusterSummary,
    OneCluster,
)
from wordprior.core.arrays import Int64s
from wordprior.core.categories.clusters import Clusters
from wordprior.core.categories.points import PointClusters
from wordprior.core.text.strings import strings_from
from wordprior.core.vectors.layout import MAP_SIZE

router = new_router("Clusters")

ServedClusters = Annotated[Served[Clusters], served_model(Clusters)]
_ROWS_AT_ONCE = 10_000


@verb(
    router,
    "assign",
    example=("python-clusters", {"texts": ["Send the message to the mail server."]}),
    quick=lambda model, request: model.of == "documents" and len(request.texts or ()) <= 10,
)
def assign(served: Served[Clusters], request: AssignRequest) -> Assignments:
    """Put texts or points into clusters.

    Gives the probability of each cluster, and that of a new one. Items times clusters may be up to 30 million.
    """
    model, most = served.model, MAX_CLUSTER_PROBABILITIES // served.model.size
    if len(request.texts or request.points or ()) > most:
        raise TooLargeError(f"With {model.size} clusters, send up to {most:,} items at a time.")
    if request.texts is None:
        probabilities, keywords = model.assign_points(request.points or []), None
    else:
        probabilities, keywords = model.assign_texts(strings_from(request.texts))
    existing, best = probabilities[:, :-1], probabilities[:, :-1].argmax(axis=1)
    columns: tuple[Any, ...] = best.tolist(), existing.max(axis=1).tolist(), existing, probabilities[:, -1].tolist()
    results: list[Assignment] = [
        {"cluster": cluster, "probability": probability, "probabilities": row, "new_cluster": new}
        for cluster, probability, row, new in zip(*columns, strict=True)
    ]
    if keywords is not None:
        for result, count in zip(results, keywords.tolist(), strict=True):
            result["keywords"] = count
    return {**stamp(served), "results": results}


def _members(model: Clusters, rows: Int64s) -> list[ClusterMember]:
    ids, excerpts, clusters, probabilities, _ = model.members
    shares = probabilities[rows].astype(np.float64).round(6).tolist()
    return [
        {"id": name, "text": text, "cluster": cluster, "probability": share}
        for name, text, cluster, share in zip(
            ids.pick(rows), excerpts.pick(rows), clusters[rows].tolist(), shares, strict=True
        )
    ]


def _summary(model: Clusters, cluster: int, page: slice) -> ClusterSummary:
    rows = model.by_typicality[cluster]
    summary = ClusterSummary(
        cluster=cluster, size=len(rows), words=model.words[cluster], members=_members(model, rows[page])
    )
    if isinstance(model.components, PointClusters):
        summary["mean"] = model.components.means[cluster].tolist()
        summary["deviation"] = model.components.deviations[cluster].tolist()
    return summary


@router.get("/models/{name}/clusters", summary="List clusters", responses=MODEL_ERRORS)
def list_clusters(
    served: ServedClusters,
    members: Annotated[int, Query(ge=0, le=100, description="How many typical members to show for each.")] = 3,
) -> ClusterList:
    """Each cluster's size, telling words and most typical members."""
    model = served.model
    summaries = [_summary(model, cluster, slice(members)) for cluster in range(model.size)]
    summaries.sort(key=lambda summary: -summary["size"])
    reply = ClusterList(model=served.name, version=served.version, of=model.of, clusters=summaries)
    if isinstance(model.components, PointClusters):
        reply["columns"] = model.components.columns
    return reply


@router.get("/models/{name}/clusters/{cluster}", summary="List a cluster's members", responses=MODEL_ERRORS)
def get_cluster(
    served: ServedClusters,
    cluster: Annotated[int, Path(ge=0, description="The cluster's number.", examples=[0])],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most members to list.")] = 20,
    offset: Annotated[int, Query(ge=0, lt=2**31, description="Members to skip.")] = 0,
) -> OneCluster:
    """The most typical come first."""
    if cluster >= served.model.size:
        raise NotFoundError("cluster", str(cluster), f"They are numbered from 0 to {served.model.size - 1}.")
    return {**stamp(served), **_summary(served.model, cluster, slice(offset, offset + limit))}


@router.get(
    "/models/{name}/assignments",
    summary="Download every member's cluster",
    response_class=StreamingResponse,
    responses=MODEL_ERRORS | {200: {"content": {"text/csv": {}, "application/x-ndjson": {}}}},
)
def download_assignments(
    served: ServedClusters,
    file_format: Annotated[Literal["csv", "jsonl"], Query(alias="format", description="The file's format.")] = "csv",
) -> StreamingResponse:
    """The columns are `id`, `text` (up to 200 characters), `cluster` and `probability`.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe before it. JSON Lines is exact.
    """
    model, visible = served.model, np.flatnonzero(served.model.visible)

    def chunks() -> Iterator[bytes]:
        if file_format == "csv":
            yield csv_rows([["id", "text", "cluster", "probability"]], first=True)
        for start in range(0, len(visible), _ROWS_AT_ONCE):
            rows = _members(model, visible[start : start + _ROWS_AT_ONCE])
            yield (
                csv_rows(row.values() for row in rows)
                if file_format == "csv"
                else b"\n".join([*map(encode, rows), b""])
            )

    headers = {"content-disposition": f'attachment; filename="{served.name}.{file_format}"'}
    return StreamingResponse(chunks(), 200, headers, "text/csv" if file_format == "csv" else "application/x-ndjson")


@router.get("/models/{name}/cluster-map", summary="Map the clusters", responses=MODEL_ERRORS)
def cluster_map(
    served: ServedClusters, limit: Annotated[int, Query(ge=1, le=MAP_SIZE, description="The most points.")] = MAP_SIZE
) -> ClusterMap:
    """A sample of the members on a plane, with like ones near each other. Points of two columns keep their axes."""
    model = served.model
    shown = np.flatnonzero(model.visible[model.map.items])[:limit]
    placed = zip(_members(model, model.map.items[shown]), model.map.rounded(shown), strict=True)
    return {**stamp(served), "points": [{**member, "x": x, "y": y} for member, (x, y) in placed]}
