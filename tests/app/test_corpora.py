import gzip
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import orjson
import pytest

from tests.service import ok, refusal
from wordprior.app.ingest.reading import Hints, Limits, Reading
from wordprior.app.settings import Settings
from wordprior.app.store import corpora, parts
from wordprior.app.store.store import Store
from wordprior.core.errors import InputError


def documents(service, name, **query):
    return service.get(f"/v1/corpora/{name}/documents", **query)["documents"]


def test_documents_are_added_replaced_paged_and_deleted(service):
    first = service.upload("crud", [{"id": "a/b", "text": "one", "stars": 5}, {"id": 7, "text": "two"}])
    assert (first["documents"], first["added"], first["preview"][1]) == (2, 2, {"id": "7", "text": "two"})
    second = service.upload("crud", [{"id": "7", "text": "deux"}, {"text": ""}], method="POST")
    assert (second["documents"], second["added"], second["replaced"]) == (3, 1, 1)
    assert [document["text"] for document in documents(service, "crud", offset=1, limit=5)] == ["deux", ""]
    assert service.get("/v1/corpora/crud/documents/a/b") == {"id": "a/b", "text": "one", "stars": 5}

    assert ok(service.http.delete("/v1/corpora/crud/documents/a/b"))["documents"] == 2
    assert "a/b" in refusal(service.http.delete("/v1/corpora/crud/documents/a/b"), 404)
    assert ok(service.http.post("/v1/corpora/crud/delete-documents", json={"ids": [7, "absent"]}))["deleted"] == 1
    ok(service.http.delete("/v1/corpora/crud"))
    assert "PUT /v1/corpora/crud" in refusal(service.http.post("/v1/corpora/crud", content="text"), 404)


def test_an_assigned_id_is_never_reused_and_never_takes_a_given_one(service):
    service.upload("numbered", [{"text": "a"}, {"id": "1", "text": "b"}, {"id": "3", "text": "c"}])
    seen = [document["id"] for document in documents(service, "numbered")]
    ok(service.http.delete(f"/v1/corpora/numbered/documents/{seen[0]}"))
    service.upload("numbered", "d\ne\n", method="POST")
    seen += [document["id"] for document in documents(service, "numbered", offset=2)]
    service.upload("numbered", "f\n")
    seen += [document["id"] for document in documents(service, "numbered")]
    assert len(set(seen)) == len(seen) == 6


@pytest.mark.parametrize(
    ("filename", "content", "cause"),
    [
        ("a.jsonl", b'{"text": "fine"}\n{"text": broken\n', "Line 2"),
        ("a.txt.gz", gzip.compress(b"fine\n" * 1000)[:-20], "cut short"),
        ("a.csv", b"id,text\n1,a\n1,b\n", "'1' occurs more than once"),
        ("a.txt", b"", "no documents"),
    ],
    ids=["broken line", "cut off", "repeated id", "empty"],
)
def test_a_refused_file_leaves_the_corpus_as_it_was(service, filename, content, cause):
    service.upload("kept", "the only line\n")
    before = service.get("/v1/corpora/kept")
    assert cause in refusal(service.http.put("/v1/corpora/kept", params={"filename": filename}, content=content), 422)
    assert service.get("/v1/corpora/kept") == before


def test_a_form_is_read_like_a_raw_body(service):
    reply = ok(service.http.put("/v1/corpora/form", files={"file": ("rows.csv", b"id,text\n007,NA\n")}))
    assert reply["preview"] == [{"id": "007", "text": "NA"}]
    two = [("file", ("a.txt", b"a")), ("file", ("b.txt", b"b"))]
    assert "one file" in refusal(service.http.put("/v1/corpora/form", files=two), 422)


def test_a_column_choice_is_remembered(service):
    table = "alpha,beta\nsome words here,other words there\n"
    unclear = service.http.put("/v1/corpora/mapped?filename=a.csv", content=table)
    assert (unclear.status_code, unclear.json()["error"]["columns"]) == (422, ["alpha", "beta"])
    service.upload("mapped", table, "a.csv", text_field="beta")
    service.upload("mapped", table, "a.csv", method="POST")
    assert [document["text"] for document in documents(service, "mapped")] == ["other words there"] * 2


@pytest.fixture
def small_parts(monkeypatch):
    for name, value in {"PART_BYTES": 600, "ROW_GROUP_BYTES": 150, "SMALL_BYTES": 80, "IDS_AT_ONCE": 10}.items():
        monkeypatch.setattr(parts, name, value)


class InPieces(Reading):
    def __iter__(self):
        for batch in super().__iter__():
            yield from (batch.slice(start, 4) for start in range(0, len(batch), 4))


def write(store, rows, replace=False):
    with store.presence.scratch() as folder:
        (folder / "file").write_bytes(orjson.dumps(rows))
        reading = InPieces(folder / "file", Hints(format="json"), Limits(10**6, 10**9))
        return corpora.write(store, "c", reading, replace=replace)


def contents(store, offset=0, limit=10**6):
    return [
        (row["id"], row["text"]) for table in corpora.page(store, "c", offset, limit)[1] for row in table.to_pylist()
    ]


def test_many_parts_behave_like_one_dict(tmp_path, small_parts):
    choose, expected = random.Random(0), {}
    with closing(Store(Settings(data_dir=tmp_path))) as store:
        write(store, [], replace=True)
        for step in range(24):
            ids = [f"k{number}" for number in choose.sample(range(150), choose.choice([1, 2, 60]))]
            present = sum(expected.pop(key, None) is not None for key in ids)
            if step % 3 == 2:
                assert corpora.delete_documents(store, "c", ids)[0] == present
            else:
                expected |= dict.fromkeys(ids, f"text {step}")
                assert write(store, [{"id": key, "text": expected[key]} for key in ids]).replaced == present
            offset = choose.randrange(100)
            assert contents(store, offset, 30) == list(expected.items())[offset : offset + 30]
        assert contents(store) == list(expected.items())
        store.files.sweep()
        assert store.files.folder.names() == {part["file"] for part in corpora.get(store, "c").parts}


def test_a_large_upload_is_numbered_through_its_parts(tmp_path, small_parts):
    with closing(Store(Settings(data_dir=tmp_path))) as store:
        write(store, [f"text {number}" for number in range(1, 101)], replace=True)
        corpora.delete_documents(store, "c", ["40"])
        assert contents(store) == [(str(number), f"text {number}") for number in range(1, 101) if number != 40]
        with pytest.raises(InputError, match="'k3' occurs more than once"):
            write(store, [{"id": f"k{number}", "text": "a"} for number in [*range(90), 3]])


def test_writers_that_share_only_the_folder_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "_lock", lambda name: nullcontext())
    settings = Settings(data_dir=tmp_path)
    with closing(Store(settings)) as one, closing(Store(settings)) as other, ThreadPoolExecutor(4) as pool:
        write(one, [], replace=True)
        list(pool.map(lambda number: write([one, other][number % 2], [str(number)]), range(40)))
        ids, texts = zip(*contents(one), strict=True)
    assert (len(set(ids)), sorted(map(int, texts))) == (40, list(range(40)))
