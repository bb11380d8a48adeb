"""Texts as vectors."""

from wordprior.app.schemas.common import Body, ModelReply, Reply, Texts

MAX_EMBEDDED_NUMBERS = 20_000_000


class EmbedRequest(Body):
    """Texts × the model's dimensions may be up to 20,000,000."""

    texts: Texts


class TextVector(Reply):
    vector: list[float] | None
    """Of length 1, so a dot product is a cosine. Null if the model knows no word of the text but stop words."""


class TextVectors(ModelReply):
    dimensions: int
    """How many numbers each vector has."""
    results: list[TextVector]
    """One for each text, in order."""
