"""From a file to a model, and looking after corpora, jobs and models."""

import io
import json
import subprocess

import openpyxl
import pytest

from tests.browser.console import MARKUP, tickets
from tests.service import Service, environment

pytestmark = pytest.mark.browser

LINES = "the cat sat on the mat\nthe dog sat on the log\n" * 5


def run_in_shell(command, folder, **settings):
    local = environment(**settings) | {"no_proxy": "*"}
    return json.loads(subprocess.run(["sh", "-c", command], cwd=folder, env=local, capture_output=True).stdout)


def test_a_newcomer_gets_from_a_file_to_suggestions_by_keyboard(console, service):
    console.drop_file("My first notes.txt", LINES)
    console.shows("10 documents", ".heading")
    console.shows("the dog sat on the log", "td")
    for _ in range(20):
        console.page.keyboard.press("Tab")
        if console.page.evaluate("document.activeElement.textContent") == "Train":
            break
    console.page.keyboard.press("Enter")
    assert console.await_model() == "my-first-notes-words"
    console.type("Text", "the cat sat on the m")
    console.reads("button.bar bdi", ["mat"])
    console.page.locator("button.bar").press("Enter")
    console.expect(console.page.locator("textarea")).to_have_value("the cat sat on the mat ")
    console.expect(console.page.locator("textarea")).to_be_focused()


def test_an_unclear_column_is_asked_for(console, service):
    console.expected_statuses = {422}
    row = "what does the first one say,this is what the second says\n"
    console.choose_file(f"unclear {MARKUP}.csv".replace("/", ""), f"left,{MARKUP}\n" + row * 3)
    console.shows("<script>", "dialog p")
    console.page.get_by_label("Text column").select_option(MARKUP)
    console.press("Continue")
    console.reads("td.text", ["this is what the second says"] * 3)


def test_other_sheets_and_title_rows_are_shown_and_can_be_overruled(console):
    console.expected_statuses = {422}
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Quarterly report"], [], ["id", "text"], *([n, f"large sheet row {n}"] for n in range(6))]:
        book.active.append(row)
    small = book.create_sheet("Small")
    small.append(["text"])
    for number in range(5):
        small.append([f"small sheet row {number}"])
    book.save(file)
    console.choose_file("report.xlsx", file.getvalue())
    console.page.locator("dialog select").select_option("Sheet")
    console.press("Continue")
    console.shows("Sheets not readSmall", ".facts div")
    console.shows("title row", ".facts div")
    console.page.get_by_label("Sheet").select_option("Small")
    console.press("Read it again")
    console.reads("td.text", [f"small sheet row {number}" for number in range(5)])


def test_the_remedy_that_a_refusal_names_is_offered(console):
    console.expected_statuses = {422}
    console.choose_file("quoted.csv", 'id,text\n1,"never closed\n2,plain words\n')
    console.expect(console.page.get_by_label("Quotes", exact=True)).to_have_value("false")
    console.press("Continue")
    console.reads("td.text", ['"never closed', "plain words"])


def test_a_doubtful_header_is_asked_about(console):
    console.expected_statuses = {422}
    console.choose_file("doubtful.csv", "plum,fig\npear,lime\nkiwi,date\n")
    console.page.get_by_label("Header row").select_option(label="None: that row is data")
    console.press("Continue")
    console.page.get_by_label("Text column").select_option("column_1")
    console.press("Continue")
    console.reads("td.text", ["plum", "pear", "kiwi"])


def test_a_file_that_cannot_be_read_says_why(console):
    console.expected_statuses = {422}
    console.choose_file("paper.pdf", b"%PDF-1.7\n" + bytes(range(256)))
    console.shows("Save it as plain text", ".problem")


def test_nothing_is_replaced_without_a_word(console, service):
    service.upload("kept", LINES)
    service.train("kept-model", "ngram", corpus="kept")
    console.choose_file("kept.txt", "something else entirely\n")
    console.shows("kept-2", "h1")
    assert service.get("/v1/corpora/kept")["documents"] == 10
    console.type("Model name", "kept-model")
    console.press("Train")
    console.shows("already a model named kept-model", "dialog")
    console.press("Cancel")
    console.expect(console.page.locator("dialog, [aria-disabled]")).to_have_count(0)
    assert len(service.get("/v1/jobs", model="kept-model")["jobs"]) == 1


def test_versions_export_import_and_deletion(console, service):
    service.upload("aging", LINES)
    service.train("aging", "ngram", corpus="aging")
    console.go("models/aging")
    console.press("Train again")
    console.shows("version 2", ".heading")
    console.page.get_by_text("Metrics and versions").click()
    console.press("Roll back")
    console.shows("version 1", ".heading")
    assert service.get("/v1/models/aging")["version"] == 1

    with console.page.expect_download() as download:
        console.press("Export")
    console.go("")
    console.choose_file(download.value.suggested_filename, download.value.path().read_bytes())
    assert console.await_model() == "aging-2"
    console.press("Delete")
    console.press("Delete", "dialog")
    console.shows("Models", "h1")
    assert service.http.get("/v1/models/aging-2").status_code == 404


def test_adding_to_a_corpus_and_deleting_it_with_its_index(console, service):
    service.upload("doomed", LINES)
    service.train("doomed-index", "index", corpus="doomed")
    console.go("corpora/doomed")
    console.shows("doomed", "h1")
    console.choose_file("more.txt", "one more line\n")
    console.press("Add")
    console.shows("11 documents", ".heading")
    console.press("Delete")
    console.shows("search indexes (doomed-index)", "dialog")
    console.press("Delete", "dialog")
    console.shows("Corpora", "h1")
    assert service.http.get("/v1/models/doomed-index").status_code == 404


def test_a_job_can_be_cancelled_and_a_failure_says_why(console, service):
    service.upload("endless", LINES * 500)
    options = {"states": 200, "iterations": 10_000, "tolerance": 0, "restarts": 100}
    job = service.submit("endless", "hmm", corpus="endless", **options)
    console.go("jobs")
    console.press("Cancel")
    console.shows("cancelled", ".badge")
    assert service.wait(job)["status"] == "cancelled"
    failed = service.wait(service.submit("hopeless", "classifier", corpus="endless"))
    console.go(f"jobs/{failed['id']}")
    console.reads(".problem", [failed["error"]])


def test_curl_lines_do_the_same_in_a_shell(console, service, tmp_path):
    name, text = "it's $HOME; `id`.csv", 'it\'s $(echo x) `id` "quoted" \\ !! 😀\nthe'
    (tmp_path / name).write_text(tickets(), "utf-8")
    console.choose_file(name, tickets())
    console.press("Train")
    model = console.await_model()
    upload = next(command for command in console.commands() if "/corpora/" in command)
    console.type("Text", text)
    console.shows("quoted", ".surprise")
    score = next(command for command in console.commands() if "/score " in command)
    assert run_in_shell(score, tmp_path) == service.call(model, "score", texts=[text], details=True)
    assert run_in_shell(upload, tmp_path)["documents"] == 91


def test_a_key_is_asked_for_and_never_shown(open_console, tmp_path):
    key = "a-long-secret-for-this-test-alone"
    with Service(tmp_path, api_key=key) as locked:
        console = open_console(locked)
        console.expected_statuses = {401}
        for attempt in ("wrong", key):
            console.type("Key", attempt)
            console.press("Continue")
            console.shows("That key was refused" if attempt == "wrong" else "Drop a file", "body")
        for section in ("models", "jobs"):
            console.go(section)
            console.shows(f"No {section} yet", ".empty")
        console.go("processes")
        console.shows("customers opened")
        assert key not in console.page.content()
        assert "error" not in run_in_shell(console.commands()[0], tmp_path, api_key=key)


def test_a_missing_page_says_so(console):
    console.expected_statuses = {404}
    console.go("models/no-such-model")
    console.shows("no-such-model", ".empty")
    console.go("nowhere")
    console.shows("There is no such page", ".empty")


def test_the_theme_follows_the_system_until_it_is_switched(open_console, service):
    console = open_console(service, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    dark = console.page.evaluate(background)
    console.press("Switch between light and dark")
    console.page.reload()
    assert console.page.evaluate(background) != dark
