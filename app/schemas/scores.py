"""Scoring a whole corpus as a job."""

from typing import Literal

from wordprior.app.schemas.common import Name, Options


class ScoresOptions(Options):
    kind: Literal["scores"]
    """Scores every document of a corpus."""
    corpus: Name
    """The documents to score."""
    model: Name
    """The language model that scores them."""

    def models(self) -> list[str]:
        return [self.model]
