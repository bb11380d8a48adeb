import orjson
import pytest

from tests.service import eventually, ok, refusal

TICKETS = """Ticket ID,Subject,Description,Status,Cost,Opened
T1,Printer jam,The printer jams on <script>thick</script> paper,open,9,1/31/2025
T2,Printer offline,Cannot reach the printer over the network,closed,120,2/1/2025
T3,Password reset,Locked out of the network account,open,"1,500",2/14/2025
T4,New laptop,Needs a laptop and a printer,open,80,3/2/2025
"""


@pytest.fixture(scope="module")
def tickets(service):
    service.upload("search-tickets", TICKETS, "tickets.csv")
    service.train("search-tickets", "index", corpus="search-tickets")
    return "search-tickets"


def ids(reply):
    return [hit["id"] for hit in reply["hits"]]


def test_a_spreadsheet_is_searched_with_facets_highlights_and_explanations(service, tickets):
    reply = service.call(tickets, "search", query="printr thick", facets=["status"], highlight=True, explain=True)
    assert (reply["model"], reply["version"], reply["behind"], reply["total"]) == (tickets, 1, False, 3)
    assert reply["facets"] == {"status": [{"value": "open", "count": 2}, {"value": "closed", "count": 1}]}
    assert reply["corrections"] == [{"original": "printr", "replacement": "printer"}]
    hit = reply["hits"][0]
    marked = [hit["document"][mark["field"]][mark["start"] : mark["end"]] for mark in hit["highlights"]]
    assert (hit["id"], marked) == ("T1", ["Printer", "printer", "thick"])
    assert hit["snippet"]["text"] == "The printer jams on <script>thick</script> paper"
    assert hit["snippet"]["highlights"][1] == {"start": 28, "end": 33}
    assert {term["term"]: term["tf"] for term in hit["explanation"]["terms"]} == {"printer": 2, "thick": 1}


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, "T1 T2 T3 T4"),
        ({"Status": "open", "Cost": {"gte": 80}}, "T3 T4"),
        ({"Cost": [9, 120]}, "T1 T2"),
        ({"Opened": {"gte": "2025-02-01", "lt": "2025-03-01"}}, "T2 T3"),
        ({"id": ["T4"]}, "T4"),
    ],
)
def test_filters(service, tickets, conditions, expected):
    assert ids(service.call(tickets, "search", query="", filter=conditions)) == expected.split()
    assert set(ids(service.call(tickets, "search", query="printer", filter=conditions))) == {*expected.split()} - {"T3"}


def test_a_batch_and_its_fields(service, tickets):
    results = service.call(tickets, "search-batch", queries=["laptop", "", "password"], fields=["title"])["results"]
    documents = [[hit["document"] for hit in result["hits"]] for result in results]
    assert documents == [[{"title": "New laptop"}], [], [{"title": "Password reset"}]]
    assert set(service.call(tickets, "search", query="laptop", fields=[])["hits"][0]) == {"id", "score"}
    assert service.call(tickets, "search-batch", queries=[])["results"] == []


def test_what_the_svd_gives(service, tickets):
    assert ids(service.call(tickets, "similar", id="T3")) == ["T2"]
    assert ids(service.call(tickets, "similar", text="laptop printer", top_k=1)) == ["T4"]
    assert service.call(tickets, "keywords", id="T1")["keywords"][0]["word"] == "jam"
    assert service.call(tickets, "related", text="laptop", top_k=2)["words"][0]["word"] in ("new", "needs")
    known, unknown = service.call(tickets, "embed", texts=["printer", "zzyzx"])["results"]
    assert (sum(value**2 for value in known["vector"]), unknown["vector"]) == (pytest.approx(1), None)
    assert service.get(f"/v1/models/{tickets}/topics")["topics"][0]["words"][0]["word"] == "printer"
    assert service.get(f"/v1/models/{tickets}/document-map", size=2)["points"][1]["caption"] == "Password reset"
    assert "Status" in service.get(f"/v1/models/{tickets}/columns")["columns"]


@pytest.mark.parametrize(
    ("verb", "body", "status", "message"),
    [
        ("search", {"query": "a", "filter": {"colour": "red"}}, 422, "Status"),
        ("search", {"query": "a", "filter": {"Cost": {"above": 1}}}, 422, "above"),
        ("search", {"query": "a", "top_k": 1001}, 422, "top_k"),
        ("search-batch", {"queries": ["a"] * 2001, "top_k": 1000}, 422, "2,000"),
        ("similar", {}, 422, "either"),
        ("keywords", {"id": "T9"}, 404, "T9"),
    ],
)
def test_refusals(service, tickets, verb, body, status, message):
    assert message in refusal(service.post(tickets, verb, **body), status)


def test_an_index_with_no_svd(service, tickets):
    service.train("search-plain", "index", corpus=tickets, dimensions=0)
    assert ids(service.call("search-plain", "search", query="laptop")) == ["T4"]
    assert ids(service.call("search-plain", "similar", id="T3")) == ["T2"]
    assert "dimensions" in refusal(service.post("search-plain", "embed", texts=["laptop"]), 422)
    assert "dimensions" in refusal(service.post("search-plain", "search", query="laptop", ranking="lsa"), 422)


def test_deletions_show_at_once_and_additions_after_retraining(service):
    name = "search-changes"
    service.upload(name, TICKETS, "tickets.csv")
    for _ in range(2):
        service.train(name, "index", corpus=name, auto_retrain=False)
    ok(service.http.delete(f"/v1/corpora/{name}/documents/T2"))
    for version in (1, 2):
        body = {"query": "printer", "facets": ["Status"]}
        reply = ok(service.http.post(f"/v1/models/{name}/search", params={"version": version}, json=body))
        assert (sorted(ids(reply)), reply["total"]) == (["T1", "T4"], 2)
        assert reply["facets"] == {"Status": [{"value": "open", "count": 2}]}
    refusal(service.post(name, "similar", id="T2"), 404)
    service.upload(name, "Ticket ID,Subject,Description\nT5,Scanner,It smokes\n", "more.csv", method="POST")
    eventually(lambda: service.call(name, "search", query="scanner")["behind"])
    service.train(name, "index", corpus=name)
    reply = service.call(name, "search", query="scanner")
    assert (ids(reply), reply["behind"]) == (["T5"], False)


def test_the_command_line(service, tickets):
    line = service.command("search", tickets, "printer", "-w", "Status=open", "-w", "Cost>=10").stdout.decode()
    assert line.split("\t")[::3] == ["T4", "Needs a laptop and a printer\n"]
    lines = service.command("search", tickets, "-", "--json", stdin=b"laptop\npassword\n").stdout.splitlines()
    assert [ids(orjson.loads(line)) for line in lines] == [["T4"], ["T3"]]
    assert service.command("similar", tickets, "T3").stdout.startswith(b"T2\t")


def test_dates_of_unknown_order_are_not_guessed(service):
    service.upload("search-dates", "id,text,due\na,pay,3/4/2025\nb,pay,4/3/2025\n", "dates.csv")
    april = {"query": "pay", "filter": {"due": {"gte": "2025-04-01"}}}
    service.train("search-dates", "index", corpus="search-dates", dimensions=0)
    message = service.post("search-dates", "search", **april).json()["error"]["message"]
    assert "3/4/2025" in message and "day_first" in message
    for day_first, expected in ((True, ["a"]), (False, ["b"])):
        service.train("search-dates", "index", corpus="search-dates", dimensions=0, day_first=day_first)
        assert ids(service.call("search-dates", "search", **april)) == expected
