"""How well predictions match held-out labels."""

from typing import Any

import numpy as np

from wordprior.core.arrays import Float64Matrix, Int32s, Int64s

_BINS = 10


def calibration_error(probabilities: Float64Matrix, labels: Int32s) -> float:
    """The mean gap between confidence and accuracy, over ten bands of confidence."""
    confidence = probabilities.max(axis=1)
    bands = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bands, confidence - (probabilities.argmax(axis=1) == labels))).sum() / len(labels))


def evaluate(probabilities: Float64Matrix, labels: Int32s, names: list[str], sizes: Int64s) -> dict[str, Any]:
    """A ratio of nothing to nothing is None."""
    count = len(names)
    confusion = np.bincount(labels * count + probabilities.argmax(axis=1), minlength=count**2).reshape(count, count)
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)

    def ratio(part: float, whole: float) -> float | None:
        return float(part / whole) if whole else None

    by_label = [
        {
            "label": name,
            "documents": int(sizes[label]),
            "held_out": int(actual[label]),
            "precision": ratio(right[label], predicted[label]),
            "recall": ratio(right[label], actual[label]),
            "f1": ratio(2 * right[label], actual[label] + predicted[label]),
        }
        for label, name in enumerate(names)
    ]
    tested = actual > 0
    return {
        "held_out": len(labels),
        "accuracy": ratio(right.sum(), len(labels)),
        "macro_f1": ratio((2 * right[tested] / (actual + predicted)[tested]).sum(), tested.sum()),
        "log_loss": ratio(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-300).sum(), len(labels)),
        "calibration_error": calibration_error(probabilities, labels) if len(labels) else None,
        "labels": by_label,
        "confusion": confusion.tolist(),
    }
