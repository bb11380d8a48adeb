"""Every block that the manual fences as `sh` runs as written against the demo."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.service import COMMAND, environment

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


def run_blocks(demo, folder, blocks):
    """What went wrong, if anything: a command's status, an HTTP error or a job."""
    tools, empty = folder / "tools", folder / "empty"
    tools.mkdir()
    empty.mkdir()
    (tools / ".curlrc").write_text('fail\nshow-error\nnoproxy = "*"\n')
    (tools / "wordprior").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    (tools / "wordprior").chmod(0o755)
    variables = environment(url=demo.url, data_dir=demo.data_dir)
    variables |= {"PATH": f"{tools}:{variables['PATH']}", "CURL_HOME": str(tools)}
    script = re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{demo.port}", "\n".join(blocks))

    earlier = {job["id"] for job in demo.get("/v1/jobs", limit=1000)["jobs"]}
    shell = ["bash", "-euxo", "pipefail", "-c", script]
    done = subprocess.run(shell, cwd=empty, env=variables, input=b"", capture_output=True, timeout=1800)
    if done.returncode:
        return done.stderr.decode(errors="replace")[-2000:]
    jobs = [demo.wait(job) for job in demo.get("/v1/jobs", limit=1000)["jobs"] if job["id"] not in earlier]
    return "\n".join(f"{job['model']}: {job['error']}" for job in jobs if job["status"] == "failed")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(demo, tmp_path, page):
    fault = run_blocks(demo, tmp_path, BLOCK.findall(page.read_text("utf-8")))
    assert not fault, fault


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ("wordprior predict absent the | cat", "absent"),
        ("curl -s http://127.0.0.1:8000/v1/models/absent", "404"),
        ("curl -X PUT http://127.0.0.1:8000/v1/models/broken/file -d nonsense", "broken: "),
    ],
)
def test_a_wrong_example_is_noticed(demo, tmp_path, block, fault):
    assert fault in run_blocks(demo, tmp_path, [block, "true"])
