"""Jobs."""

from datetime import datetime

from wordprior.app.jobs.records import Reason, Status
from wordprior.app.schemas.common import Reply


class Job(Reply):
    id: str
    """The job's id, which a restart does not change."""
    status: Status
    """Once it is `succeeded`, its version is being served."""
    stage: str | None
    """What a running job is doing."""
    progress: float
    """From 0 to 1."""
    error: str | None
    """Why it failed or was cancelled."""
    model: str
    """The model that it trains."""
    kind: str | None
    """The model's kind; null until an imported file has been read."""
    version: int | None
    """The version that it made."""
    reason: Reason
    """What started it: a request to train, a change to the model's corpus or components, or an import."""
    created_at: datetime
    """When it was queued."""
    started_at: datetime | None
    """When it last started."""
    ended_at: datetime | None
    """When it ended."""


class JobList(Reply):
    jobs: list[Job]
    """Newest first."""
