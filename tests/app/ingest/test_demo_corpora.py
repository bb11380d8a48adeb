import pytest

from wordprior.app.demo.corpora import demo_corpus


def test_the_reference_is_prose_without_markup(read):
    filename, content = demo_corpus("python-reference")
    found = read(content, filename)
    assert len(found) == len(set(found.texts)) > 500
    assert not any("::=" in text or ">>>" in text for text in found.texts)


def test_docstrings_have_their_columns(read):
    filename, content = demo_corpus("python-docstrings")
    found = read(content, filename)
    assert len({row["id"] for row in found}) == len(found) > 2000
    assert {tuple(row) for row in found} == {("id", "text", "title", "label", "words", "lines")}
    assert {"id": "argparse", "label": "argparse"}.items() <= found[0].items()


def test_an_unknown_name():
    with pytest.raises(LookupError):
        demo_corpus("corpora")
