"""Every kind is trained through the console, and its playground shows what the API says."""

import re

import pytest

from tests.browser.console import MARKUP, tickets

pytestmark = pytest.mark.browser

TAGGED = (
    "Ada B-PER\nLovelace I-PER\nvisited O\nParis B-LOC\n. O\n\nAlan B-PER\nTuring I-PER\nleft O\nRome B-LOC\n. O\n\n"
)


@pytest.fixture(scope="module", autouse=True)
def corpora(service):
    service.upload("tickets", tickets(), "tickets.csv")
    service.upload("people", TAGGED * 10, "people.conll")


@pytest.fixture
def console(open_console, service):
    """On a phone, whose width no playground may overflow."""
    phone = open_console(service, viewport={"width": 375, "height": 740})
    yield phone
    phone.settle()
    assert phone.fits_its_width()
    phone.page.get_by_text("Metrics and versions").click()
    phone.shows("serving", ".badge")
    assert phone.fits_its_width()


@pytest.mark.parametrize("kind", ["ngram", "maxent", "mixture"])
def test_language_models(console, service, kind):
    name = console.make("tickets", kind)
    console.type("Text", "😀 Please check ")
    console.reads(".surprise", ["😀", "Please", "check"])
    [best] = service.call(name, "complete", context="😀 Please check ", max_words=1, top_k=1)["completions"]
    console.shows(f"{best['text']}{best['probability']:.1%}", "button.bar")
    console.shows(f"Why “{best['text']}”?", "h2")
    console.press("Let it write on")
    console.expect(console.page.locator("textarea")).to_have_value(re.compile(r"check \S"))


def test_two_models_side_by_side(console, service):
    for name, order in (("short", 1), ("long", 3)):
        service.train(name, "ngram", corpus="tickets", order=order)
    console.go("models/short")
    console.page.get_by_label("Compare with").select_option("long")
    console.type("Text", "Please check the")
    for name in ("short", "long"):
        perplexity = service.call(name, "score", texts=["Please check the"])["perplexity"]
        console.shows(f"Perplexity{perplexity:.3g}", f".side:has(h2:text-is('{name}'))")


def test_a_late_reply_never_replaces_a_newer_one(console, service):
    service.train("racing", "ngram", corpus="tickets")
    console.go("models/racing")
    console.shows("Perplexity")
    held = []
    console.page.route("**/score", lambda route: held.append(route), times=1)
    console.type("Text", "older")
    while not held:
        console.page.wait_for_timeout(20)
    console.type("Text", "newer")
    console.reads(".surprise", ["newer"])
    held[0].continue_()
    console.page.wait_for_timeout(500)
    assert console.page.locator(".surprise").all_inner_texts() == ["newer"]


def test_search(console):
    console.make("tickets", "index")
    console.type("Search", "zeppel")
    console.reads(".hit:first-child mark", ["zeppelin"])
    console.reads(".hit:first-child h3", [f"😀 {MARKUP}"])
    console.press("Why this score")
    console.shows("zeppelin", ".hit .bar")
    console.press("Similar documents")
    console.shows("password", ".examples li")
    console.type("Search", "")
    console.shows("91 documents")
    console.page.locator(".facet", has_text=MARKUP).click()
    console.shows("31 documents")
    console.page.get_by_text("A map of the documents").click()
    console.expect(console.page.locator(".dot")).to_have_count(91)
    console.type("Search", "qqqqqqq")
    console.shows("Nothing matches")


@pytest.mark.parametrize("kind", ["crf-tagger", "hmm-tagger"])
def test_taggers(console, kind):
    console.make("people", kind)
    console.type("Text", "Alan Turing visited Paris .")
    console.reads(".tagged", ["Alan TuringPER", "ParisLOC"])


def test_speller(console):
    console.make("tickets", "speller")
    console.type("Text", "😀 Please check the invocie and the refund")
    console.reads("del, ins", ["invocie", "invoice"])
    console.press("Accept them all")
    console.shows("Nothing to correct")


def test_editing_an_hmm_changes_its_best_path(console, service):
    even = [0.5, 0.5]
    given = {"start": even, "transitions": [even, even], "emissions": [[0.9, 0.1], [0.2, 0.8]]}
    service.train("coins", "hmm", states=["fair", MARKUP], symbols=["h", "t"], **given)
    console.go("models/coins")
    console.type("Observed symbols", "h")
    console.reads(".trellis .state + text", ["82%", "18%"])  # 0.9 / (0.9 + 0.2)
    console.type("Start: at first, fair", "0")
    console.press("Save as a new version")
    console.shows("version 2", ".heading")
    console.expect(console.page.get_by_role("img", name=f"The best path: {MARKUP}")).to_be_visible()
    assert service.get("/v1/models/coins/parameters")["start"] == [0, 1]


def test_editing_a_learnt_hmm_makes_a_copy(console):
    name = console.make("people", "hmm")
    console.press("Save as a new model")
    console.shows(f"{name}-edited", ".heading:has(button) h1")


def test_classifier(console):
    console.make("tickets", "classifier")
    console.type("Text", "😀😀 password")
    console.reads(".verdict", [MARKUP])
    console.reads(".evidence:text-is('password')", ["password"])
    assert sum(int(count or 0) for count in console.page.locator(".confusion tbody td").all_inner_texts()) == 91


def test_clusters(console, service):
    name = console.make("tickets", "clusters")
    largest = service.get(f"/v1/models/{name}/clusters")["clusters"][0]
    console.expect(console.page.locator(".dot")).to_have_count(91)
    console.page.locator(".swatch").first.click()
    console.shows(largest["members"][0]["text"], ".examples li")
    console.expect(console.page.locator(".dot:not(.faded)")).to_have_count(largest["size"])


def test_a_table_of_numbers_is_clustered_as_points(console, service):
    rows = (f"{n % 2 * 50 + n % 7},{n % 2 * 50 + n % 5}\n" for n in range(60))
    console.choose_file("spots.csv", "width,height\n" + "".join(rows))
    console.press("Train")
    name = console.await_model()
    console.type("width", "53")
    console.type("height", "52")
    [result] = service.call(name, "assign", points=[[53, 52]])["results"]
    console.shows(f"Cluster {result['cluster']}", ".bar:first-child")


def test_vectors(console, service):
    name = console.make("tickets", "vectors")
    console.type("Like", "parcel")
    console.reads(".bar bdi", [each["word"] for each in service.call(name, "neighbors", word="parcel")["neighbors"]])
    console.shows("parcel", "text.label")


def test_entropy(console, service):
    metrics = service.get(f"/v1/models/{console.make('tickets', 'entropy')}")["metrics"]
    points = len(metrics["words"]["points"]) + len(metrics["characters"]["points"])
    console.expect(console.page.locator(".point")).to_have_count(points)


def test_scores(console, service):
    service.train("a-scorer", "ngram", corpus="tickets")
    console.make("tickets", "scores")
    with console.page.expect_download() as download:
        console.press("Download each document’s scores")
    assert len(download.value.path().read_bytes().splitlines()) == 91


def test_processes_follow_their_sliders(open_console, service):
    console = open_console(service)
    console.go("processes")
    console.page.get_by_label("Concentration").fill("1")
    console.page.get_by_label("Discount").fill("0.25")
    body = {"concentration": 10, "discount": 0.25, "customers": 200, "seed": 1}
    seated = service.http.post("/v1/processes/chinese-restaurant", json=body).json()
    console.reads(".table + text", [str(size) for size in seated["table_sizes"][:60]])
    console.settle()
    assert console.page.locator(".chart").count() == 4
