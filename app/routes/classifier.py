"""Labelling texts."""

import numpy as np

from wordprior.app.errors import TooLargeError
from wordprior.app.http.json import new_router
from wordprior.app.routes.verbs import Served, stamp, verb
from wordprior.app.schemas.classifier import (
    MAX_EXPLAINED_BYTES,
    MAX_EXPLAINED_TEXTS,
    MAX_LABEL_PROBABILITIES,
    Classification,
    Classifications,
    ClassifyRequest,
)
from wordprior.core.arrays import Float64Matrix
from wordprior.core.categories.classifier import Classifier, runners_up
from wordprior.core.text.strings import strings_from

router = new_router("Classifiers")


def _by_label(labels: list[str], probabilities: Float64Matrix, top_k: int | None) -> list[dict[str, float]]:
    if top_k is None:
        return [dict(zip(labels, row, strict=True)) for row in probabilities.tolist()]
    likeliest = np.argsort(-probabilities, axis=1, kind="stable")[:, :top_k]
    names, values = np.array(labels, object)[likeliest], np.take_along_axis(probabilities, likeliest, axis=1)
    return [dict(zip(*row, strict=True)) for row in zip(names.tolist(), values.tolist(), strict=True)]


@verb(
    router,
    "classify",
    example=("python-classifier", {"texts": ["Send the message to the mail server."], "top_k": 3, "explain": True}),
    quick=lambda model, request: not request.explain and len(request.texts) * len(model.labels) <= 2000,
)
def classify(served: Served[Classifier], request: ClassifyRequest) -> Classifications:
    """Label texts.

    Gives calibrated probabilities and, on request, the words that decided. Texts times labels may be up to 10 million.
    """
    model, labels = served.model, served.model.labels
    most = MAX_EXPLAINED_TEXTS if request.explain else MAX_LABEL_PROBABILITIES // len(labels)
    if len(request.texts) > most:
        reason = "`explain`" if request.explain else f"{len(labels)} labels"
        raise TooLargeError(f"With {reason}, send up to {most:,} texts at a time.")
    texts = strings_from(request.texts)
    if request.explain and len(texts.data) > MAX_EXPLAINED_BYTES:
        raise TooLargeError(f"With `explain`, send up to {MAX_EXPLAINED_BYTES:,} bytes of text at a time.")
    probabilities = model.probabilities(texts)
    best = probabilities.argmax(axis=1)
    listed = zip(best.tolist(), _by_label(labels, probabilities, request.top_k), strict=True)
    results: list[Classification] = [{"label": labels[label], "probabilities": own} for label, own in listed]
    if request.explain:
        rivals = runners_up(probabilities, best)
        for result, rival, own in zip(
            results, rivals, model.reasons(texts, best, rivals, request.max_words), strict=True
        ):
            result["runner_up"] = labels[rival]
            result["words"] = [{"word": word, "start": a, "end": b, "weight": weight} for word, a, b, weight in own]
    return {**stamp(served), "results": results}
