"""Every kind of model as a file: it comes back the same, and a malformed one is refused or does no harm."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.mutation import pack, unpack
from tests.reference import model_operations
from tests.service import environment, ok
from wordprior.app.kinds import all_kinds
from wordprior.app.store import model_file

DEMOS = {kind.demos[0].name: {"kind": name, **kind.demos[0].options} for name, kind in all_kinds().items()}
POINTS = [{"x": number % 2 * 10 + number / 40, "y": number % 7} for number in range(40)]
SPANS = "Ana/B-PER Ruiz/I-PER left/O Lima/B-LOC ./O\nThe/O old/O man/B-PER left/O New/B-LOC York/I-LOC ./O\n"

# In a small model, a request is likely to read what was damaged.
SMALL = {
    options["kind"]: options | ({"corpus": "few"} if options.get("corpus", "").startswith("python") else {})
    for options in DEMOS.values()
} | {
    "point-clusters": {"kind": "clusters", "corpus": "few-points", "of": "points"},
    "word-clusters": {"kind": "clusters", "corpus": "few", "of": "words"},
    "span-tagger": {"kind": "crf-tagger", "corpus": "few-spans"},
    "interpolation": {"kind": "mixture", "components": ["few-ngram", "few-maxent"], "weights": [1, 2]},
}


def exported(demo, name):
    reply = demo.http.get(f"/v1/models/{name}/file")
    assert reply.status_code == 200
    return reply.content


def imported(demo, name, content):
    return demo.wait(ok(demo.http.put(f"/v1/models/{name}/file", content=content)))


@pytest.fixture(scope="module")
def small_files(demo, tmp_path_factory):
    documents = demo.get("/v1/corpora/python-docstrings/documents", limit=10_000)["documents"]
    demo.upload("few", [row for row in documents if row["label"] in ("json", "socket", "threading", "smtplib")])
    demo.upload("few-points", POINTS, text_field="")
    demo.upload("few-spans", SPANS, "spans.tagged")
    folder = tmp_path_factory.mktemp("small")
    for name, options in SMALL.items():
        demo.train(f"few-{name}", **options)
        (folder / name).write_bytes(exported(demo, f"few-{name}"))
    return folder


def assert_harmless(count, files, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "tests.mutation", str(count), *files],
        cwd=Path(__file__).parents[2],
        env=environment() | {"OPENBLAS_NUM_THREADS": "1"} | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr[-3000:]
    assert done.stderr.count("trying") > 10 * len(files)


@pytest.mark.parametrize("name", DEMOS)
def test_an_imported_model_gives_the_same_answers(demo, name):
    copy = f"{name[0]}-imported-{name}"
    job = imported(demo, copy, exported(demo, name))
    assert job["status"] == "succeeded", job["error"]
    answered = 0
    for operation in model_operations(demo.get("/openapi.json")):
        first, second = (demo.http.request(**operation.example(name=model)) for model in (name, copy))
        assert first.status_code == second.status_code < 500
        assert first.content == second.content.replace(copy.encode(), name.encode()), operation.path
        answered += first.is_success
    assert answered >= max(1, len(all_kinds()[DEMOS[name]["kind"]].verbs))


def test_repacking_keeps_a_file_sound(small_files, tmp_path):
    for source in small_files.iterdir():
        (tmp_path / source.name).write_bytes(pack(unpack(source.read_bytes())))
        assert model_file.load(tmp_path / source.name, trusted=False).kind == SMALL[source.name]["kind"]


def test_some_mutations_of_every_kind_do_no_harm(small_files):
    assert_harmless(25, sorted(small_files.iterdir()))


@pytest.mark.fuzz
@pytest.mark.parametrize("name", SMALL)
def test_no_mutation_sends_a_kernel_out_of_bounds(small_files, name):
    assert_harmless(10**6, [small_files / name], NUMBA_BOUNDSCHECK="1")
