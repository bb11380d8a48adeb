import base64
import gzip
import math
import random
from pydoc_data.topics import topics

import orjson
import pytest

from tests.service import refusal

PARAGRAPHS = [" ".join(part.split()) for name in sorted(topics) for part in topics[name].split("\n\n")]
PARAGRAPHS = list(
    dict.fromkeys(text for text in PARAGRAPHS if len(text) > 150 and text[0].isupper() and "=" not in text)
)
TRAINING, PROSE = [text for number, text in enumerate(PARAGRAPHS) if number % 20], PARAGRAPHS[::20]
JUNK = ["asdkjh qwpoeiu zxmcnv lkjhg", "a" * 3000, base64.b64encode(random.Random(0).randbytes(600)).decode()]


@pytest.fixture(scope="module")
def model(service):
    service.upload("verbs-prose", TRAINING)
    return service.train("verbs-prose", "ngram", corpus="verbs-prose", order=3)["name"]


def test_predict_probability_and_score_agree(service, model):
    reply = service.call(model, "predict", context="Né. The value of", top_k=10**6, special=True, entropy=True)
    listed = {entry["word"]: entry for entry in reply["predictions"]}
    assert sum(entry["probability"] for entry in listed.values()) == pytest.approx(1, abs=1e-4)
    assert 0 < reply["entropy"] < math.log2(len(listed))
    asked = service.call(model, "probability", context="Né. The value of", words=["the", "zebra", "<s>"])["predictions"]
    assert [entry["unknown"] for entry in asked] == [False, True, False]
    assert [entry["logprob"] for entry in asked] == pytest.approx(
        [listed["the"]["logprob"], listed["<unk>"]["logprob"], None]
    )
    empty, scored = service.call(model, "score", texts=["", "Né. The value of the"], details=True)["results"]
    assert empty == {"logprob": 0, "tokens": 0, "unknown": 0, "perplexity": None, "bits_per_byte": None, "details": []}
    token = scored["details"][-2]
    assert (token["word"], token["start"], token["end"], token["context_length"]) == ("the", 17, 20, 2)
    assert token["surprisal"] == pytest.approx(-math.log2(listed["the"]["probability"]), abs=1e-4)


@pytest.mark.parametrize(
    ("verb", "batch"),
    [("score", "texts"), ("probability", "words"), ("rescore", "lists"), ("decode-lattice", "lattices")],
)
def test_an_empty_batch_has_an_empty_reply(service, model, verb, batch):
    assert [] in service.call(model, verb, **{batch: []}).values()


@pytest.mark.parametrize(
    "options", [{}, {"min_documents": 3}, {"tokenizer": "characters"}, {"tokenizer": "whitespace"}, {"kind": "mixture"}]
)
def test_junk_costs_far_more_than_prose_and_filter_drops_it(service, model, options):
    service.train("verbs-junk", **{"kind": "ngram", "corpus": model} | options)
    prose, junk = (service.call("verbs-junk", "score", texts=texts) for texts in (PROSE, JUNK))
    assert min(result["bits_per_byte"] for result in junk["results"]) > 2 * prose["bits_per_byte"]
    assert service.command("filter", "verbs-junk", stdin="\n".join(JUNK + PROSE).encode()).stdout.decode() == "\n".join(
        PROSE
    )


def test_a_model_of_less_text_costs_more_bits(service, model):
    service.upload("verbs-tenth", TRAINING[::10])
    service.train("verbs-tenth", "ngram", corpus="verbs-tenth", order=3)
    tenth, whole = (service.call(name, "score", texts=PROSE)["bits_per_byte"] for name in ("verbs-tenth", model))
    assert tenth > 1.1 * whole


def test_the_vocabulary_comes_in_pages(service, model):
    path = f"/v1/models/{model}/vocabulary"
    whole = service.get(path, prefix="cl")
    counts = [entry["count"] for entry in whole["words"]]
    assert (whole["words"][0]["word"], whole["total"], counts) == ("class", len(counts), sorted(counts, reverse=True))
    page = service.get(path, prefix="cl", sort="word", offset=1, limit=2)["words"]
    assert page == sorted(whole["words"], key=lambda entry: entry["word"])[1:3]


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "characters"])
def test_a_search_box_completes_the_commonest_queries_first(service, tokenizer):
    counts = {"new york times": 900, "new york pizza": 90, "new year": 300, "old york": 5000}
    service.upload("verbs-queries", [{"text": text, "count": count} for text, count in counts.items()])
    service.train("verbs-queries", "ngram", corpus="verbs-queries", tokenizer=tokenizer, order=12, auto_retrain=False)
    reply = service.call("verbs-queries", "complete", context="new y", top_k=3)
    assert (reply["prefix"], [entry["text"] for entry in reply["completions"]]) == (
        "y",
        ["york times", "year", "york pizza"],
    )


def test_a_stream_adds_up_to_the_plain_reply(service, model):
    body = {"context": "A class", "seed": 3, "max_tokens": 500, "max_sentences": 2, "top_p": 0.9}
    whole = service.call(model, "generate", **body)
    *events, done = service.post(model, "generate", stream=True, **body).text.strip().split("\n\n")
    events = [orjson.loads(event.removeprefix("data: ")) for event in events]
    assert (done, events[-1]["finish_reason"], len(events)) == ("data: [DONE]", "stop", whole["tokens"] + 1)
    assert "".join(event["text"] for event in events) == whole["text"]
    options = ["--seed", 3, "--max-tokens", 500, "--max-sentences", 2, "--top-p", 0.9]
    assert service.command("generate", model, "A class", *options).stdout.decode() == f"A class{whole['text']}\n"


@pytest.mark.parametrize("kind", ["ngram", "maxent", "mixture"])
def test_the_model_overrules_a_weak_acoustic_preference(service, model, kind):
    model = service.train(f"verbs-{kind}", kind, corpus=model)["name"]
    hypotheses = [{"text": "The glass body.", "score": -1}, {"text": "The class body.", "score": -2}]
    ranked, empty = service.call(model, "rescore", lists=[{"hypotheses": hypotheses}, {"hypotheses": []}])["results"]
    assert ([entry["index"] for entry in ranked["hypotheses"]], empty) == ([1, 0], {"hypotheses": []})
    slots = [
        [{"text": "The"}],
        [{"text": "glass", "score": -1}, {"text": "class", "score": -2}],
        [{"text": "body"}],
        [{"text": "."}],
    ]
    paths = service.call(model, "decode-lattice", lattices=[{"slots": slots}], top_k=5)["results"][0]["paths"]
    assert [path["choices"] for path in paths] == [[0, 1, 0, 0], [0, 0, 0, 0]]
    for path, entry in zip(paths, ranked["hypotheses"], strict=True):
        assert (path["text"], path["score"], path["total"]) == (
            entry["text"],
            entry["score"],
            pytest.approx(entry["total"]),
        )


@pytest.mark.parametrize(
    ("verb", "body", "status", "cause"),
    [
        ("predict", {"topic": 1}, 422, "no topics"),
        ("generate", {"max_tokens": 10**6}, 422, "max_tokens"),
        ("score", {"texts": ["a " * 2_100_000], "details": True}, 413, "details"),
        ("probability", {"words": ["a " * 4000] * 6}, 422, "rescore"),
        ("decode-lattice", {"lattices": [{}]}, 422, "either"),
        ("decode-lattice", {"lattices": [{"slots": [[{"text": "a", "scor": 1}]]}]}, 422, "scor"),
        ("decode-lattice", {"lattices": [{"slots": [[{"text": "a " * 9999}]]}], "beam": 9999}, 413, "beam"),
    ],
)
def test_refusals_name_their_cause(service, model, verb, body, status, cause):
    assert cause in refusal(service.post(model, verb, **body), status)


def test_commands_print_what_the_service_says(service, model):
    assert service.command("predict", model, "The value of", "-k", 1).stdout.split(b"\t")[0] == b"the"
    assert service.command("complete", model, "The cla", "--max-words", 1).stdout.startswith(b"The class\t")
    expected, lines = service.call(model, "score", texts=[*PROSE, ""]), "\r\n".join([*PROSE, "", ""]).encode()
    rows = service.command("score", model, stdin=lines).stdout.splitlines()
    assert [float(row.split(b"\t")[0]) for row in rows] == [result["logprob"] for result in expected["results"]]
    total = orjson.loads(service.command("score", model, "--total", "--json", stdin=lines).stdout)
    assert [total[key] for key in ("perplexity", "bits_per_byte")] == pytest.approx(
        [expected["perplexity"], expected["bits_per_byte"]]
    )


def test_filter_keeps_records_unchanged_and_in_order(service, model):
    texts = [*JUNK, *PROSE] * 60  # several batches, with ties
    lines = [b'{"n": %d,  "body": %b}\r\n' % (number, orjson.dumps(text)) for number, text in enumerate(texts)]
    results = service.call(model, "score", texts=texts)["results"]
    ranked = sorted((n for n, text in enumerate(texts) if text in PROSE), key=lambda n: results[n]["perplexity"])

    def kept(*options):
        return service.command("filter", model, "--field", "body", *options, stdin=b"".join(lines)).stdout

    assert kept("--best", 0.31) == b"".join(lines[n] for n in sorted(ranked[: round(0.31 * len(lines))]))
    assert kept("--max-perplexity", results[ranked[119]]["perplexity"]) == b"".join(
        lines[n] for n in sorted(ranked[:120])
    )
    assert b"--field" in service.command("filter", model, stdin=lines[0], check=False).stderr


def test_filter_outlasts_broken_records_and_counts_them(service, model):
    good = orjson.dumps({"text": PROSE[0]}) + b"\n"
    dump = b'{"text": "cut sho\n' + good + b'{"url": "x"}\n\n{"text": "caf\xe9"}\n[1]\n' + good
    done = service.command("filter", model, stdin=dump)
    assert (done.stdout, done.stderr.endswith(b"4, from line 1.\n")) == (good * 2, True)
    assert len(service.command("score", model, stdin=dump).stdout.splitlines()) == 7


def test_filter_drops_repetition_however_likely(service, model):
    lines = "\n".join(["the value of " * 30, "It is " + "the object " * 20 + "too.", PROSE[0]]).encode()
    for options in ([], ["--best", 0.34]):
        assert service.command("filter", model, *options, stdin=lines).stdout.decode() == PROSE[0]


def test_the_rescore_command_picks_from_each_list(service, model):
    lines = b"a 1\t-4\tthe value is read turned\na 1\t-5\tthe value is returned\n\nb -1 a class\nb -2\n"
    assert service.command("rescore", model, stdin=lines).stdout.startswith(b"a 1\tthe value is returned\nb\t")
    unweighted = service.command("rescore", model, "--lm-weight", 0, stdin=lines).stdout
    assert unweighted == b"a 1\tthe value is read turned\nb\ta class\n"
    assert b"Line 2 " in service.command("rescore", model, stdin=b"a 0 b\na b c\n", check=False).stderr


def test_a_search_box_is_offered_only_what_people_searched_for(service):
    searches = {"wireless earbuds": 800, "wireless mouse": 300, "running shoes": 600, "usb-c cable": 400}
    service.upload("verbs-box", [{"text": text, "count": count} for text, count in searches.items()])
    service.command("train", "verbs-box", "--corpus", "verbs-box", "--lowercase")
    offered = service.call("verbs-box", "complete", context="wi")["completions"]
    assert [completion["text"] for completion in offered] == ["wireless earbuds", "wireless mouse"]


def test_filter_drops_a_line_of_bad_bytes_but_refuses_a_file_of_them(service, model):
    prose = PROSE[0].encode() + b"\n"
    assert service.command("filter", model, stdin=prose + b"\xff\xfe\x80\n" + prose).stdout == prose * 2
    assert b"not UTF-8" in service.command("filter", model, stdin=gzip.compress(prose), check=False).stderr
