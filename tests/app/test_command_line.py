import orjson

from tests.service import Service, free_port, run_command
from tests.texts import CATS


def test_the_main_job_works_with_no_server_and_then_finds_one(tmp_path):
    service = Service(tmp_path)

    def wordprior(*arguments, **options):
        return run_command(*arguments, "--data-dir", service.data_dir, **options)

    (tmp_path / "cats.txt").write_text(CATS)
    trained = orjson.loads(wordprior("train", "cats", tmp_path / "cats.txt", "-o", "order=2", "--json").stdout)
    assert (trained["version"], trained["options"]["order"]) == (1, 2)
    alone = wordprior("predict", "cats", "the", "--json").stdout
    assert orjson.loads(alone)["predictions"][0]["word"] == "cat"
    assert not list(service.data_dir.glob("scratch/*"))

    with service:
        assert wordprior("predict", "cats", "the", "--json").stdout == alone
        assert 'route="/v1/models/{name}/predict"' in service.http.get("/metrics").text


def test_models_are_exported_imported_listed_and_deleted(service, tmp_path):
    service.command("train", "piped", "-", stdin=CATS.encode())
    for copy, filename in (("from-file", "piped.wordprior"), ("from-arpa", "piped.arpa")):
        service.command("export", "piped", tmp_path / filename)
        service.command("import", copy, tmp_path / filename)
        assert service.call(copy, "predict", context="the")["predictions"][0]["word"] == "cat"
    assert (tmp_path / "piped.arpa").read_text().lstrip().startswith("\\data\\")
    assert b"from-file\tngram\t1\t" in service.command("models").stdout
    service.command("delete", "model", "from-file")
    assert b"from-file" not in service.command("models").stdout


def test_a_folder_is_uploaded_without_its_hidden_files(service, tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("a.txt", "inner/b.txt", ".secret.txt", "inner/.secret.txt"):
        (tmp_path / name).write_text(f"the text of {name}\n")
    reply = orjson.loads(service.command("upload", "folder", tmp_path, "--json").stdout)
    assert [document["text"].strip() for document in reply["preview"]] == [
        "the text of a.txt",
        "the text of inner/b.txt",
    ]


def test_an_error_is_the_services_own_message(service):
    failed = service.command("predict", "absent", "the", check=False)
    message = service.post("absent", "predict").json()["error"]["message"]
    assert (failed.returncode, failed.stdout, failed.stderr.decode()) == (1, b"", f"wordprior: {message}\n")
    assert b"cannot be reached" in run_command("models", url=f"http://127.0.0.1:{free_port()}", check=False).stderr


def test_a_bad_setting_or_a_busy_port_is_named(service, tmp_path):
    assert b"WORDPRIOR_MAX_BODY" in run_command("serve", data_dir=tmp_path, max_body="lots", check=False).stderr
    assert b"--port" in run_command("serve", data_dir=tmp_path, port=service.port, check=False).stderr


def test_a_corpus_is_classified_by_id(service):
    texts = {"billing": "refund my payment", "bugs": "the app crashes"}
    service.upload("desk", [{"text": f"{text} {n}", "label": label} for label, text in texts.items() for n in range(5)])
    service.command("train", "desk", "--corpus", "desk", "--kind", "classifier")
    assert b"--kind" in service.command("train", "desk", "-", stdin=b"a mistake", check=False).stderr
    expected = [[f"T{n}", "bugs" if n % 3 else "billing"] for n in range(1001)]  # more than a page
    service.upload("inbox", [{"id": name, "text": texts[label]} for name, label in expected])
    rows = service.command("classify", "desk", "--corpus", "inbox").stdout.decode().splitlines()
    assert [row.split("\t")[:2] for row in rows] == expected
