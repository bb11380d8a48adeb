"""OpenAI's shapes for models, completions and embeddings. As there, null means the default."""

from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import Field, model_validator

from wordprior.app.schemas.common import Body, Reply
from wordprior.app.schemas.language_writing import MAX_GENERATED_TOKENS, StopStrings

MAX_REQUEST_TOKENS = 200_000
MAX_PROMPT_CHARACTERS = 1_000_000


class OpenAIRequest(Body):
    model: Annotated[str, Field(max_length=200)]
    """A model's name."""
    user: Annotated[str, Field(max_length=1000)] | None = None
    """Accepted, and not used or kept."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, body: Any) -> Any:
        """Leaves out nulls, and refuses token ids."""
        if not isinstance(body, dict):
            return body
        body = {key: value for key, value in body.items() if value is not None}
        for key in body.keys() & {"prompt", "input"}:
            if isinstance(body[key], list) and any(isinstance(item, int | list) for item in body[key]):
                raise ValueError(f"`{key}` must be text: each model here has its own words, so token ids mean nothing")
        return body


class StreamOptions(Body):
    include_usage: bool | None = None
    """Send a last chunk with `usage` and no choices."""
    include_obfuscation: Literal[False] | None = None
    """Chunks are never padded."""


class CompletionRequest(OpenAIRequest):
    prompt: str | Annotated[list[str], Field(min_length=1, max_length=2048)] = ""
    """A text or a batch of them, of up to a million characters in all."""
    max_tokens: Annotated[int, Field(ge=0, le=MAX_GENERATED_TOKENS)] = 16
    """For each choice; over all prompts and choices, up to 200,000."""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1.0
    """0 always takes the likeliest token."""
    top_p: Annotated[float, Field(ge=0, le=1)] = 1.0
    """Sample among only the fewest likeliest tokens that hold this share of the probability."""
    n: Annotated[int, Field(ge=1, le=128)] = 1
    """How many choices for each prompt."""
    stop: Annotated[str, Field(min_length=1, max_length=200)] | StopStrings = Field(default_factory=list)
    """Stop before the first of these strings."""
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    """The same seed and request give the same choices."""
    logprobs: Annotated[int, Field(ge=0, le=20)] | None = None
    """Report each token's logprob, and this many of the likeliest tokens in its place."""
    echo: bool = False
    """Start each choice with the prompt. With `max_tokens` 0 and `logprobs`, this scores the prompt."""
    stream: bool = False
    """Send server-sent events, ending with `[DONE]`."""
    stream_options: StreamOptions | None = None
    """Only for a stream."""
    best_of: int | None = None
    """Refused unless it is 1 or `n`."""
    frequency_penalty: float = 0
    """Refused unless it is 0."""
    presence_penalty: float = 0
    """Refused unless it is 0."""
    logit_bias: dict[str, float] | None = None
    """Refused unless it is empty."""
    suffix: str | None = None
    """Refused unless it is empty."""

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        for option in ("frequency_penalty", "presence_penalty", "logit_bias", "suffix"):
            if getattr(self, option):
                raise ValueError(f"`{option}` is not supported; leave it out")
        if self.best_of not in (None, 1, self.n):
            raise ValueError("`best_of` is not supported; ask for `n` choices with `logprobs`, and pick among them")
        prompts = as_list(self.prompt)
        if len(prompts) * self.n * max(self.max_tokens, 1) > MAX_REQUEST_TOKENS:
            raise ValueError(
                f"prompts × `n` × `max_tokens` may be up to {MAX_REQUEST_TOKENS:,}; ask for less at a time"
            )
        if sum(map(len, prompts)) * self.n > MAX_PROMPT_CHARACTERS:
            raise ValueError(f"`prompt` × `n` may hold up to {MAX_PROMPT_CHARACTERS:,} characters; send less at a time")
        return self


class EmbeddingRequest(OpenAIRequest):
    input: str | Annotated[list[str], Field(min_length=1, max_length=10_000)]
    """A text or a batch of them."""
    encoding_format: Literal["float", "base64"] = "float"
    """`base64` encodes little-endian float32."""
    dimensions: int | None = None
    """Refused unless it is the model's own."""


def as_list(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


class OpenAIModel(Reply):
    id: str
    """Its name."""
    object: Literal["model"]
    """What this is."""
    created: int
    """When the present version was trained, in Unix time."""
    owned_by: str
    """Always `wordprior`."""


class OpenAIModels(Reply):
    object: Literal["list"]
    """What this is."""
    data: list[OpenAIModel]
    """The models that can complete or embed."""


class ChoiceLogprobs(Reply):
    tokens: list[str]
    """Each with the space before it. A sentence's end is the white space that makes it."""
    token_logprobs: list[float | None]
    """Each token's, after all the text before it."""
    top_logprobs: list[dict[str, float]]
    """For each token, the likeliest ones in its place, and itself."""
    text_offset: list[int]
    """Where each token starts, in code points from the start of the prompt."""


class Choice(Reply):
    text: str
    """The continuation, after the prompt with `echo`."""
    index: int
    """The prompt's place times `n`, plus the choice's."""
    logprobs: ChoiceLogprobs | None
    """If they were asked for."""
    finish_reason: Literal["length", "stop"] | None
    """In a stream, null until the choice's last chunk."""


class Usage(Reply):
    prompt_tokens: int
    """In the prompts. For embeddings, the words that the model knows."""
    completion_tokens: NotRequired[int]
    """In the choices."""
    total_tokens: int
    """Both together."""


class OpenAICompletion(Reply):
    id: str
    """Shared by the chunks of a stream."""
    object: Literal["text_completion"]
    """What this is."""
    created: int
    """In Unix time."""
    model: str
    """The model that answered."""
    system_fingerprint: str
    """Its version."""
    choices: list[Choice]
    """In a stream, a part of one choice."""
    usage: Usage | None
    """In a stream, null but for the chunk that `stream_options` asks for."""


class OpenAIEmbedding(Reply):
    object: Literal["embedding"]
    """What this is."""
    index: int
    """The text's place in `input`."""
    embedding: list[float] | str
    """Of length 1, or all zeros if the model knows no word of the text."""


class OpenAIEmbeddings(Reply):
    object: Literal["list"]
    """What this is."""
    data: list[OpenAIEmbedding]
    """An entry for each text."""
    model: str
    """The model that answered."""
    usage: Usage
    """How much was read."""
