"""Schemathesis on every route of a running demo: no 5xx, and no reply outside the OpenAPI schema.

`python -m tests.generated_requests URL COUNT` sends COUNT valid and COUNT invalid requests to each route, and prints
faults. Hypothesis draws on the constants of whatever is imported, so only a process of its own repeats exactly.
"""

import sys
from itertools import cycle

import httpx
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.reference import model_operations, operations_of

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance]
VALIDATED_BYTES = 2**20
SCRATCH = "generated"


def _targets(http, document):
    """For each route, the values to pin in its path or body: the models that answer it, or something safe to change."""
    models = [model["name"] for model in http.get("/v1/models").json()["models"]]
    models = [name for name in models if name.startswith(("python", "toy", "weather"))]
    readers = model_operations(document)
    for name, operation in operations_of(document).items():
        if operation in readers:
            yield name, [model for model in models if http.request(**operation.example(name=model)).is_success]
        elif operation.method == "GET" and "/models/" in operation.path:
            yield name, models
        elif operation.path.startswith("/openai/"):
            yield name, ["python", "python-maxent", "python-search", "python-vectors"]
        else:
            yield name, [SCRATCH]


def _check(case, url):
    response = case.call(base_url=url, timeout=900, proxies={"all": "", "http": ""})
    checks = CHECKS + [response_schema_conformance] * (len(response.content) <= VALIDATED_BYTES)
    try:
        case.validate_response(response, checks=checks)
    except FailureGroup as group:
        request = f"{case.method} {response.request.path_url} {case.body!r}"
        print(request[:1000], *(str(failure)[:500] for failure in group.exceptions), sep="\n  ", flush=True)
    return response.status_code


def _try_route(url, operation, names, count):
    turns, statuses = cycle(names), []

    def send(case):
        name = next(turns)
        if "{name}" in case.path:
            case.path_parameters["name"] = name
        if case.path.startswith("/openai/") and isinstance(case.body, dict) and "model" in case.body:
            case.body["model"] = name
        if case.method == "PUT" and case.query:
            case.query.pop("wait", None)
        if case.query and type(case.query.get("version")) is int and case.query["version"] > 0:
            case.query["version"] = 1  # any other would hide the rest of the request behind a 404
        statuses.append(_check(case, url))

    for mode in GenerationMode:
        examples = max(count, len(names))
        limits = settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        try:
            seed(0)(limits(given(operation.as_strategy(generation_mode=mode))(lambda case: send(case))))()
        except Unsatisfiable:
            assert mode is GenerationMode.NEGATIVE  # the route takes nothing that could be wrong
    return statuses


def main(url, count):
    settings.register_profile("untimed", deadline=None, database=None)
    settings.load_profile("untimed")
    with httpx.Client(base_url=url, timeout=900, headers={"connection": "close"}, trust_env=False) as http:
        schema = schemathesis.openapi.from_dict(document := http.get("/openapi.json").json())
        for name, names in _targets(http, document):
            operation = schema.find_operation_by_id(name)
            if operation.path.startswith("/v1/corpora/"):
                http.put(f"/v1/corpora/{SCRATCH}", json=["the cat", "the dog"]).raise_for_status()
            print(name, *_try_route(url, operation, names, int(count)), file=sys.stderr, flush=True)
            if operation.method.upper() == "PUT":
                http.delete(f"/v1/models/{SCRATCH}")  # cancels whatever jobs that queued


if __name__ == "__main__":
    main(*sys.argv[1:])
