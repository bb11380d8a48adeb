import csv
import io

import numpy as np
import orjson
import pytest

from tests.service import ok, refusal
from tests.topics import TOPICS, documents, topic_of

FORMULAS = ["=1+1 piano", "+1 piano", "-1 piano", "@SUM(1) piano", " =1 piano", "piano;=1", "piano\n=1"]


@pytest.fixture(scope="module")
def topics(service):
    formulas = [{"id": f"={number}", "text": text} for number, text in enumerate(FORMULAS)]
    service.upload("topics", [*documents(300, length=20), *formulas])
    kinds = ("classifier", "clusters", "vectors")
    return {kind: service.train(f"topic-{kind}", kind, corpus="topics", auto_retrain=False) for kind in kinds}


def test_classify(service, topics):
    assert topics["classifier"]["metrics"]["unlabelled"] == len(FORMULAS)
    assert topics["classifier"]["metrics"]["confusion"] == (np.eye(3) * 100).tolist()
    first, empty = service.call("topic-classifier", "classify", texts=["A ripe Plum", ""])["results"]
    assert first["label"] == "fruit" and sum(first["probabilities"].values()) == pytest.approx(1)
    assert empty["probabilities"].keys() == TOPICS.keys()
    options = {"explain": True, "top_k": 2, "max_words": 1}
    (result,) = service.call("topic-classifier", "classify", texts=["a whale"], **options)["results"]
    assert list(result["probabilities"]) == ["ocean", result["runner_up"]]
    assert [(word["word"], word["start"], word["end"]) for word in result["words"]] == [("whale", 2, 7)]
    assert service.call("topic-classifier", "classify", texts=[], explain=True)["results"] == []
    assert "10,000" in refusal(service.post("topic-classifier", "classify", texts=[""] * 10_001, explain=True), 413)


def test_any_column_of_a_table_can_be_the_label(service):
    service.upload("queues", "text,Queue,label\nrefund me,billing,x\nit crashes,bugs,x\n", "tickets.csv")
    assert "two labels" in service.wait(service.submit("queues", "classifier", corpus="queues"))["error"]
    service.train("queues", "classifier", corpus="queues", label_field="queue", method="naive-bayes")
    assert service.call("queues", "classify", texts=["crash"])["results"][0]["label"] == "bugs"


def test_listing_assigning_and_downloading_agree(service, topics):
    clusters = service.get("/v1/models/topic-clusters/clusters")["clusters"]
    assert [cluster["size"] for cluster in clusters] == [107, 100, 100] and topic_of(clusters[0]["words"][0]) == "music"
    page = service.get("/v1/models/topic-clusters/clusters/0", offset=1, limit=2)
    assert page["members"] == clusters[0]["members"][1:]
    lines = service.http.get("/v1/models/topic-clusters/assignments?format=jsonl").text.splitlines()
    rows = list(map(orjson.loads, lines))
    results = service.call("topic-clusters", "assign", texts=[row["text"] for row in rows])["results"]
    assert [result["cluster"] for result in results] == [row["cluster"] for row in rows]
    assert sum(results[0]["probabilities"]) + results[0]["new_cluster"] == pytest.approx(1)
    assert len(service.get("/v1/models/topic-clusters/cluster-map", limit=50)["points"]) == 50
    assert service.call("topic-clusters", "assign", texts=[])["results"] == []
    assert "0 to 2" in refusal(service.http.get("/v1/models/topic-clusters/clusters/3"), 404)
    assert "Send `texts`" in refusal(service.post("topic-clusters", "assign", points=[[1]]), 422)


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_the_download_is_a_formula(service, topics, separator):
    text = service.http.get("/v1/models/topic-clusters/assignments").content.decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert len(rows) > 307 and not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_a_deleted_document_is_gone_at_once(service):
    service.upload("forgetful", documents(30, length=20))
    service.train("forgetful", "clusters", corpus="forgetful", auto_retrain=False)
    views = [
        f"/v1/models/forgetful/{view}" for view in ("clusters?members=100", "assignments?format=jsonl", "cluster-map")
    ]
    assert all('"d7"' in service.http.get(view).text for view in views)
    ok(service.http.delete("/v1/corpora/forgetful/documents/d7"))
    assert all('"d7"' not in text and '"d8"' in text for text in (service.http.get(view).text for view in views))


def test_points(service):
    points = np.random.default_rng(0).normal([[0, 0]] * 60 + [[20, -9]] * 40)
    service.upload("blobs", "x,y\n" + "\n".join(f"{x},{y}" for x, y in points), "blobs.csv")
    service.train("blobs", "clusters", corpus="blobs", of="points", process="pitman-yor")
    listed = service.get("/v1/models/blobs/clusters")
    assert listed["columns"] == ["x", "y"] and listed["clusters"][1]["mean"] == pytest.approx([20, -9], abs=0.5)
    assert [result["cluster"] for result in service.call("blobs", "assign", points=[[19, -9], [0, 1]])["results"]] == [
        1,
        0,
    ]
    assert "points[1] must have 2" in refusal(service.post("blobs", "assign", points=[[1, 2], [1]]), 422)
    assert service.command("assign", "blobs", "--points", stdin=b"20,-9\n").stdout.startswith(b"1\t")


def test_vectors(service, topics):
    found = service.call("topic-vectors", "neighbors", word="Whale", top_k=3)["neighbors"]
    assert [topic_of(neighbor["word"]) for neighbor in found] == ["ocean"] * 3
    known, unknown = service.call("topic-vectors", "embed", texts=["whale", "zzyzx"])["results"]
    sizes, *lines = service.http.get("/v1/models/topic-vectors/word2vec").text.splitlines()
    exported = {word: list(map(float, numbers)) for word, *numbers in map(str.split, lines)}
    assert sizes == f"{len(exported)} {len(known['vector'])}" and unknown["vector"] is None
    assert exported["whale"] == pytest.approx(known["vector"], abs=1e-6)
    assert [point["word"] for point in service.get("/v1/models/topic-vectors/word-map")["points"]] == list(exported)
    assert "zzyzx" in refusal(service.post("topic-vectors", "neighbors", word="zzyzx"), 422)


def test_commands(service, topics):
    lines = service.command("classify", "topic-classifier", "--explain", stdin=b"piano\n\nplum\n").stdout.splitlines()
    assert len(lines) == 3 and lines[0].startswith(b"music\t") and b"\tplum(+" in lines[2]
    assert service.command("clusters", "topic-clusters").stdout.startswith(b"0\t107\t")
    assert topic_of(service.command("neighbors", "topic-vectors", "plum").stdout.split()[0].decode()) == "fruit"
    assert service.command("dirichlet-process", "a", "b").stdout.splitlines()[1].startswith(b"b\t")
