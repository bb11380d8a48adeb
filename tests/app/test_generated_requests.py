"""Requests generated from the OpenAPI schema, valid and not, get no 5xx and no reply outside it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.reference import operations_of
from tests.service import environment


@pytest.mark.parametrize("count", [5, pytest.param(60, marks=pytest.mark.fuzz)])
def test_every_route_keeps_to_the_schema(demo, tmp_path, count):
    done = subprocess.run(
        [sys.executable, "-m", "tests.generated_requests", demo.url, str(count)],
        cwd=tmp_path,
        env=environment() | {"PYTHONHASHSEED": "0", "PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr[-3000:]
    tried = {line.partition(" ")[0] for line in done.stderr.splitlines()}
    assert tried >= set(operations_of(demo.get("/openapi.json")))
