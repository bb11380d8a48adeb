"""Settings, from flags and WORDPRIOR_* variables. docs/settings.md lists them."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any, Self

import psutil
from pydantic import BeforeValidator, ByteSize, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordprior.app.folders import default_data_dir

MIB, GIB = 2**20, 2**30


def _comma_separated(value: Any) -> Any:
    return [item.strip().lower().rstrip("/") for item in value.split(",") if item] if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_comma_separated)]


def _share_of_memory(share: float) -> ByteSize:
    total = psutil.virtual_memory().total
    container_limit = Path("/sys/fs/cgroup/memory.max")
    if container_limit.exists() and (limit := container_limit.read_text().strip()).isdigit():
        total = min(total, int(limit))
    return ByteSize(share * total)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WORDPRIOR_", env_ignore_empty=True, hide_input_in_errors=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: int = Field(1, ge=1)
    data_dir: Path = Field(default_factory=default_data_dir)
    access_log: bool = False

    api_key: SecretStr | None = None
    allowed_hosts: Names = []
    allowed_origins: Names = []

    max_body: ByteSize = ByteSize(100 * MIB)
    max_upload: ByteSize = ByteSize(64 * GIB)
    max_unpacked: ByteSize = ByteSize(256 * GIB)
    max_document: ByteSize = ByteSize(64 * MIB)
    max_queued_jobs: int = Field(1000, ge=1)

    trainers: int = Field(2, ge=0)
    job_memory: ByteSize = Field(default_factory=lambda: _share_of_memory(0.8))
    job_seconds: float = Field(24 * 3600, gt=0)
    keep_versions: int = Field(5, ge=1)
    model_memory: ByteSize = Field(default_factory=lambda: _share_of_memory(0.5))
    preload: bool = True

    database_url: SecretStr | None = None
    storage_url: str | None = None
    dask_scheduler: str | None = None

    @model_validator(mode="after")
    def _shared_or_not(self) -> Self:
        if self.dask_scheduler and not self.database_url:
            raise ValueError("WORDPRIOR_DASK_SCHEDULER needs WORDPRIOR_DATABASE_URL, which its workers can share")
        return self
