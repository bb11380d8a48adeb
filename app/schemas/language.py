"""What every language model is trained with and asked."""

from typing import Annotated

from pydantic import Field

from wordprior.app.schemas.common import Name, Options
from wordprior.core.text.tokenizers import TokenizerName


class LanguageOptions(Options):
    corpus: Name
    """The text to learn from. A `count` column says how many times each document occurred."""
    validation: Name | None = None
    """A corpus on which to fit and measure the model. By default, part of `corpus` is held out for that."""
    tokenizer: TokenizerName = "words"
    """`words` splits raw text in any script, `whitespace` takes text that is already split, a sentence a line."""
    lowercase: bool = False
    """Read all text in lower case. Completions still get their usual capitals."""
    min_documents: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """Learn only what at least this many documents say, so that the model never gives away one person's text."""
