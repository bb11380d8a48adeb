import openai
import pytest

from tests.service import Service, ok

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # the SDK steers its users to chat

TEXTS = ["The cat sat on the mat. The dog sat too.", "A dog ate the bone.", "The cat ate the fish, and slept."] * 3


def client_of(service, key="unused"):
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{service.url}/openai/v1", api_key=key, http_client=direct, max_retries=0)


@pytest.fixture(scope="module")
def client(service):
    service.upload("openai-pets", TEXTS)
    service.train("openai-pets", "ngram", corpus="openai-pets", order=3)
    return client_of(service)


def create(client, **options):
    return client.completions.create(model="openai-pets", **options)


def test_models_are_listed(client):
    assert client.models.retrieve("openai-pets") in list(client.models.list())
    with pytest.raises(openai.NotFoundError) as caught:
        client.completions.create(model="gpt-4", prompt="a")
    assert (caught.value.code, caught.value.type) == ("model_not_found", "invalid_request_error")


def test_echo_scores_a_prompt_as_score_does(client, service):
    prompt = "The cat sat. A zébra, ate"
    reply = create(client, prompt=prompt, echo=True, max_tokens=0, logprobs=2)
    logprobs = reply.choices[0].logprobs
    details = service.call("openai-pets", "score", texts=[prompt], details=True)["results"][0]["details"][:-1]
    assert logprobs.token_logprobs == pytest.approx([token["logprob"] for token in details])
    assert "".join(logprobs.tokens) == reply.choices[0].text == prompt
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (len(details), 0)
    assert max(logprobs.top_logprobs[1], key=logprobs.top_logprobs[1].get) == " cat"


def test_a_batch_has_an_entry_for_every_token_streamed_or_not(client):
    request = {
        "prompt": ["The cat", ""],
        "n": 2,
        "seed": -5,
        "max_tokens": 20,
        "echo": True,
        "logprobs": 1,
        "stop": None,
    }
    reply = create(client, **request)
    *chunks, last = create(client, stream=True, stream_options={"include_usage": True}, **request)
    assert (last.choices, last.usage, reply.usage.total_tokens) == ([], reply.usage, 82)
    assert len({choice.text for choice in reply.choices}) == 4
    for index, choice in enumerate(reply.choices):
        tokens, offsets = choice.logprobs.tokens, choice.logprobs.text_offset
        assert (choice.index, choice.finish_reason, len(tokens)) == (index, "length", 22 if index < 2 else 20)
        assert all(choice.text.startswith(token, offset) for token, offset in zip(tokens, offsets, strict=True))
        parts = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == index]
        assert "".join(part.text for part in parts) == choice.text
        assert [offset for part in parts for offset in part.logprobs.text_offset] == offsets


def test_a_stop_string_is_left_out(client):
    [choice] = create(client, prompt="A dog", temperature=0, stop="he bo").choices
    assert (choice.text, choice.finish_reason) == (" ate t", "stop")


@pytest.mark.parametrize(
    "option", [{"suffix": "a"}, {"best_of": 3}, {"presence_penalty": 1}, {"logit_bias": {"1": 1}}, {"prompt": [[1, 2]]}]
)
def test_what_cannot_be_honoured_is_refused_by_name(client, option):
    with pytest.raises(openai.APIStatusError, match=next(iter(option))) as caught:
        create(client, **{"prompt": "a"} | option)
    assert caught.value.status_code in (400, 422)


def test_embeddings_are_those_of_the_embed_verb(client, service):
    service.train("openai-index", "index", corpus="openai-pets", dimensions=2)
    [result] = service.call("openai-index", "embed", texts=["cat fish"])["results"]
    for options in ({}, {"encoding_format": "float"}):
        known, unknown = client.embeddings.create(model="openai-index", input=["cat fish", "zzz"], **options).data
        assert (known.embedding, unknown.embedding) == (pytest.approx(result["vector"]), [0, 0])
    with pytest.raises(openai.BadRequestError, match="predict"):
        client.embeddings.create(model="openai-pets", input="cat")


def test_a_query_key_sees_only_its_own_models(tmp_path):
    with Service(tmp_path, api_key="a-long-enough-secret-key") as service:
        service.upload("pets", TEXTS)
        for name in ("open", "private"):
            service.train(name, "ngram", corpus="pets", order=3)
        client = client_of(service, ok(service.http.post("/v1/keys", json={"models": ["open"]}))["key"])
        assert [model.id for model in client.models.list()] == ["open"]
        with pytest.raises(openai.PermissionDeniedError):
            client.completions.create(model="private", prompt="a")
        with pytest.raises(openai.AuthenticationError):
            client_of(service, "wrong").models.list()
