"""The console as a person uses it, with a watch on all that must never happen."""

import csv
import io
import random
import re

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
TRAINING_MILLISECONDS = 900_000  # a first training compiles
SUBJECTS = {
    "billing": ["invoice", "refund", "payment", "receipt", "discount", "balance"],
    "shipping": ["parcel", "courier", "delivery", "warehouse", "package", "tracking"],
    MARKUP: ["password", "account", "username", "session", "browser", "profile"],
}


def tickets():
    """A table in which the text, a title and a label all hold markup, after a character of two UTF-16 units."""
    choose = random.Random(0).sample
    rows = [["id", "title", "text", "label"], ["0", f"😀 {MARKUP}", f"😀😀 zeppelin {MARKUP} password account", MARKUP]]
    for number, label in enumerate([*SUBJECTS] * 30, 1):
        text = "Please check the {} and the {} before my {} is lost.".format(*choose(SUBJECTS[label], 3))
        rows.append([str(number), f"Ticket {number}", text, label])
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


class Console:
    def __init__(self, page, service):
        from playwright.sync_api import expect

        expect.set_options(timeout=30_000)
        self.page, self.service, self.expect = page, service, expect
        self.expected_statuses = set()
        """Chromium logs every refusal as an error, so a test names those that it provokes."""
        self._errors, self._requests = [], []
        page.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("dialog", self._note_script)
        page.on("request", lambda request: self._requests.append(request.url))
        self.go("")

    def _note_script(self, dialog):
        self._errors.append(f"injected markup ran: {dialog.message}")
        dialog.dismiss()

    def faults(self):
        expected = [f"responded with a status of {status}" for status in self.expected_statuses]
        errors = [error for error in self._errors if not any(text in error for text in expected)]
        foreign = [url for url in self._requests if not url.removeprefix("blob:").startswith(f"{self.service.url}/")]
        injected = self.page.locator("body script, img[onerror]").count()
        return errors + foreign + ["markup was injected"] * injected

    def go(self, path):
        self.page.goto(f"{self.service.url}/#/{path}")

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).first.click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def shows(self, text, selector="main"):
        """Waits for an element that holds the text."""
        self.expect(self.page.locator(selector).filter(has_text=text).first).to_be_visible()

    def reads(self, selector, texts):
        """Waits until the elements are exactly these."""
        self.expect(self.page.locator(selector)).to_have_text(texts)

    def settle(self):
        self.expect(self.page.locator("[aria-busy]")).to_have_count(0)
        assert self.page.locator(".problem").all_inner_texts() == []

    def choose_file(self, name, content):
        buffer = content if isinstance(content, bytes) else content.encode()
        self.page.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": buffer})

    def drop_file(self, name, text):
        self.shows("Choose a file")
        make = "([name, text]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d; }"
        self.page.dispatch_event("main", "drop", {"dataTransfer": self.page.evaluate_handle(make, [name, text])})

    def await_model(self):
        """Waits out a job, and returns the name of the model that then opens."""
        self.page.wait_for_url(re.compile("#/jobs/|#/models/"))
        self.page.locator("main .tabs, main .problem").first.wait_for(timeout=TRAINING_MILLISECONDS)
        self.settle()
        return self.page.locator("h1").inner_text()

    def make(self, corpus, kind):
        self.go(f"corpora/{corpus}")
        self.shows(corpus, "h1")
        self.page.get_by_text("More kinds").click()
        self.page.locator(f"[name=kind][value={kind}]").check()
        self.press("Train")
        return self.await_model()

    def commands(self):
        """The recent curl lines, newest first."""
        return self.page.locator(".dock li code").all_text_contents()

    def fits_its_width(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
