"""What the API reference says beyond each route's own description."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter
from typing_extensions import is_typeddict

from wordprior.app.discovery import modules_in
from wordprior.app.http.problems import ErrorReply
from wordprior.app.kinds import all_kinds
from wordprior.app.routes.verbs import VERBS, described

DESCRIPTION = """Upload text as a **corpus**, train a **model** from it in a background **job**, then call the model's
verbs at `POST /v1/models/{name}/{verb}`.

The examples run against the demo (`wordprior serve --demo`). Those that change anything use the corpus `notes` and the
model `mine`, which "Create or replace a corpus" and "Train a model" make."""

TAGS = {
    "Corpora": "Your documents, uploaded as files.",
    "Models": "Train, import, describe, export and delete models of any kind.",
    "Jobs": "Training and importing happen in the background.",
    "Language models": "Predict, complete, generate, score and rerank, with `ngram`, `maxent` and `mixture` models.",
    "Search": "Query an `index`, and explore its documents.",
    "Tagging": "Tag tokens and find spans, with a `crf-tagger` or an `hmm-tagger`.",
    "Spelling": "Correct text with a `speller`.",
    "Classifiers": "Label texts with a `classifier`.",
    "Clusters": "Look into a `clusters` model, and assign new items.",
    "Vectors": "Vectors of words and of texts.",
    "Hidden Markov models": "Decode, score and sample sequences with an `hmm`.",
    "Processes": "Draws from Dirichlet and Pitman-Yor processes. They need no model.",
    "OpenAI-compatible": "The same models, for clients whose base URL ends in `/openai/v1`.",
    "Keys": "Query keys for front ends. They need a service that has `WORDPRIOR_API_KEY` set.",
    "Operations": "Probes and metrics.",
}

# Without a validator the page fetches no badge from elsewhere; with schemas folded away it opens quickly.
PAGE_OPTIONS = {"validatorUrl": None, "defaultModelsExpandDepth": 0, "tryItOutEnabled": True}

_KEY = {"type": "http", "scheme": "bearer", "description": "`WORDPRIOR_API_KEY` if it is set, or a query key."}
_NEED_NO_KEY = ("check_liveness", "check_readiness")
# The page has no text box, and so no example, for a binary body.
_TEXT_FILES = {
    "put_corpus": [{"id": "1", "text": "The cat sat on the mat."}, {"id": "2", "text": "The cat ate the fish."}],
    "add_documents": [{"id": "3", "text": "The dog sat on the log."}],
    "import_arpa": "\\data\\\nngram 1=4\n\n\\1-grams:\n-1\t<unk>\n-99\t<s>\n-0.398\t</s>\n-0.301\tcat\n\n\\end\\\n",
}


def openapi_document(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title,
        version=app.version,
        description=DESCRIPTION,
        routes=[*app.routes, *(route for verb in VERBS.values() for route in described(verb).routes)],
        tags=[{"name": name, "description": text} for name, text in TAGS.items()],
    )
    error = TypeAdapter(ErrorReply).json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= error.pop("$defs") | {ErrorReply.__name__: error}
    _describe_fields(document["components"]["schemas"])
    document["components"]["securitySchemes"] = {"key": _KEY}
    document["security"] = [{"key": []}, {}]
    operations = {entry["operationId"]: entry for path in document["paths"].values() for entry in path.values()}
    for name, operation in operations.items():
        if operation["summary"] == name.replace("_", " ").title():  # made up by FastAPI, for want of one
            operation["summary"] = operation["description"].partition("\n")[0].rstrip(".")
    for name in _NEED_NO_KEY:
        operations[name]["security"] = []
    for name, file in _TEXT_FILES.items():
        body = operations[name]["requestBody"]
        typed = {"text/plain" if isinstance(file, str) else "application/json": {"schema": {"examples": [file]}}}
        operations[name]["requestBody"] = body | {"content": typed | body["content"]}
    return document


def _describe_fields(schemas: dict[str, Any]) -> None:
    """Pydantic loses the descriptions that a TypedDict inherits, and buries that of an optional type."""
    shapes = {name: value for module in modules_in("wordprior.app.schemas") for name, value in vars(module).items()}
    for name, schema in schemas.items():
        fields = schema.get("properties", {})
        for key, inherited in _inherited_fields(shapes.get(name)).items():
            if "description" in inherited:
                fields[key].setdefault("description", inherited["description"])
        for field in fields.values():
            if "description" in (first := field.get("anyOf", [{}])[0]):
                field.setdefault("description", first.pop("description"))
    for kind in all_kinds().values():
        schemas[kind.options.__name__]["properties"]["kind"].setdefault("description", kind.summary)


def _inherited_fields(shape: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for base in filter(is_typeddict, shape.__orig_bases__ if is_typeddict(shape) else ()):
        fields |= TypeAdapter(base).json_schema()["properties"] | _inherited_fields(base)
    return fields
