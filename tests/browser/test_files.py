"""How the console's files are served. These need no browser."""

import re
from importlib.resources import files

from tests.service import refusal


def test_the_page_and_all_that_it_imports_come_under_a_strict_policy(service):
    pending, served = [service.http.base_url.join("/")], set()
    while pending:
        reply = service.http.get(url := pending.pop())
        assert reply.is_success, url
        assert reply.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert reply.headers["content-type"].startswith("text/javascript") == url.path.endswith(".js")
        linked = {url.join(path) for path in re.findall(r'"([\w./-]+\.(?:js|css|svg))"', reply.text)}
        pending += linked - served
        served |= linked
    shipped = {path.name for path in (files("wordprior.app") / "console").rglob("*.js")}
    assert shipped <= {url.path.rpartition("/")[2] for url in served}


def test_no_other_file_is_served(service):
    for path in ("nothing.js", "%2e%2e/settings.py", "lib"):
        refusal(service.http.get(f"/console/{path}"), 404)
