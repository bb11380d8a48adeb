"""The API reference is whole, needs no internet, and its examples run."""

import re

import pytest

from tests.reference import operations_of
from tests.service import Service, ok
from wordprior.app.application import create_app
from wordprior.app.settings import Settings

DOCUMENT = create_app(Settings.model_construct()).openapi()
OPERATIONS = operations_of(DOCUMENT)
SCHEMAS = DOCUMENT["components"]["schemas"]


def test_the_page_needs_no_other_origin(demo):
    page = demo.http.get("/docs").text
    assert "//" not in page
    assert '"validatorUrl": null' in page
    files = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(files) >= 2 and all(demo.http.get(file).status_code == 200 for file in files)
    assert demo.get("/openapi.json") == DOCUMENT


def test_the_page_can_send_a_key():
    [(name, scheme)] = DOCUMENT["components"]["securitySchemes"].items()
    assert (scheme["type"], scheme["scheme"]) == ("http", "bearer")
    assert {name: []} in DOCUMENT["security"]


def test_every_tag_has_its_place():
    used = {tag for operation in OPERATIONS.values() for tag in operation.details["tags"]}
    assert used == {tag["name"] for tag in DOCUMENT["tags"] if tag["description"]}


def test_names_are_fit_for_generated_clients():
    assert len(OPERATIONS) == sum(map(len, DOCUMENT["paths"].values()))
    assert [name for name in OPERATIONS if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+){0,3}", name)] == []
    assert [name for name in SCHEMAS if not re.fullmatch(r"[A-Z][A-Za-z0-9]*", name)] == []


def test_every_route_has_a_summary_of_its_own():
    made_up = [
        name for name, operation in OPERATIONS.items() if operation.details["summary"] == name.replace("_", " ").title()
    ]
    assert made_up == []


def test_every_field_and_parameter_is_described():
    fields = {f"{name}.{key}": field for name in SCHEMAS for key, field in SCHEMAS[name].get("properties", {}).items()}
    for name, operation in OPERATIONS.items():
        fields |= {f"{name}?{entry['name']}": entry for entry in operation.details.get("parameters", [])}
    assert [name for name, field in fields.items() if not field.get("description")] == []


def test_every_route_lists_its_errors():
    for name, (method, path, details, _) in OPERATIONS.items():
        errors = {status: reply for status, reply in details["responses"].items() if status >= "400"}
        assert {"403", "422"} <= set(errors), name
        assert "404" in errors or "{" not in path or method == "PUT", name
        for reply in errors.values():
            assert reply["content"] == {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorReply"}}}, (
                name
            )


def run(service, name, content=None, **path_values):
    """Sends an operation's example, and sees any job that it starts through."""
    request = OPERATIONS[name].example(**path_values) | ({"content": content} if content else {})
    assert "requestBody" not in OPERATIONS[name].details or request.keys() & {"json", "content"}, "it has no example"
    reply = service.http.request(**request)
    assert reply.is_success, reply.text
    assert str(reply.status_code) in OPERATIONS[name].details["responses"]
    if "202" in OPERATIONS[name].details["responses"]:
        job = service.wait(ok(reply))
        assert job["status"] == "succeeded", job["error"]
    return reply


@pytest.mark.parametrize("name", [name for name in OPERATIONS if "Keys" not in OPERATIONS[name].details["tags"]])
def test_the_example_runs(demo, name):
    path, given = OPERATIONS[name].path, {}
    if path.startswith("/v1/corpora/"):
        run(demo, "put_corpus")
    elif path.startswith("/v1/jobs/"):
        given["id"] = run(demo, "list_jobs").json()["jobs"][-1]["id"]
    elif name == "import_model_file":
        given["content"] = run(demo, "export_model_file").content
    elif name in ("roll_back", "delete_model"):
        run(demo, "train_model")
        run(demo, "import_arpa")
    run(demo, name, **given)


def test_the_examples_for_keys_run(tmp_path):
    with Service(tmp_path, api_key="an-admin-key-for-this-test", trainers=0) as guarded:
        key = run(guarded, "create_key").json()
        assert [entry["id"] for entry in run(guarded, "list_keys").json()["keys"]] == [key["id"]]
        run(guarded, "revoke_key", id=key["id"])
