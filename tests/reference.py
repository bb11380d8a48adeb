"""The operations of an OpenAPI document, and the requests that their examples make."""

from typing import NamedTuple


class Operation(NamedTuple):
    method: str
    path: str
    details: dict
    schemas: dict

    def example(self, **path_values):
        """Arguments for `httpx.Client.request`: what the page sends if nothing in it is changed."""
        values = {"path": {}, "query": {}}
        for parameter in self.details.get("parameters", []):
            if examples := parameter["schema"].get("examples"):
                values[parameter["in"]][parameter["name"]] = examples[0]
        url = self.path.format(**values["path"] | path_values)
        request = {"method": self.method, "url": url, "params": values["query"]}
        for media_type, content in list(self.details.get("requestBody", {}).get("content", {}).items())[:1]:
            for body in self._bodies(content["schema"])[:1]:
                request["json" if media_type == "application/json" else "content"] = body
                request["headers"] = {"content-type": media_type}
        return request

    def _bodies(self, schema):
        """A body's own examples, or else one made of its fields' examples."""
        name = schema.get("anyOf", [schema])[0].get("$ref", "").rpartition("/")[2]
        fields = self.schemas.get(name, {}).get("properties", {})
        built = {key: field["examples"][0] for key, field in fields.items() if "examples" in field}
        return schema.get("examples") or [built] * bool(built)


def operations_of(document):
    return {
        details["operationId"]: Operation(method.upper(), path, details, document["components"]["schemas"])
        for path, methods in document["paths"].items()
        for method, details in methods.items()
    }


def model_operations(document):
    """The verbs and views, which read one model and change nothing."""
    return [
        operation
        for operation in operations_of(document).values()
        if operation.path.startswith("/v1/models/{name}/") and "400" in operation.details["responses"]
    ]
