import shutil

import pytest

from tests.browser.console import Console

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need `chromium` on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def open_console(browser):
    """Opens the console of a service. The test then fails on whatever `Console.faults` finds."""
    opened = []

    def open_for(service, **options):
        opened.append(Console(browser.new_page(**options), service))
        return opened[-1]

    yield open_for
    for console in opened:
        faults = console.faults()
        console.page.context.close()
        assert faults == []


@pytest.fixture
def console(open_console, service):
    return open_console(service)
