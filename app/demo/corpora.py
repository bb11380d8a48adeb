"""The demo's corpora, made from text that every Python has."""

import ast
import re
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

import orjson

_FOLDER = Path(__file__).parent
_MODULES = """
    argparse asyncio calendar codecs collections concurrent configparser difflib doctest email enum ftplib http imaplib
    importlib inspect ipaddress logging mailbox multiprocessing pathlib pdb smtplib ssl statistics subprocess tarfile
    threading turtle typing unittest urllib xml zipfile
"""
_CODE = re.compile(r"::=|>>>|[-=*~+^]{4}|^\s*\|", re.MULTILINE)
_Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def demo_corpus(name: str) -> tuple[str, bytes]:
    """A file name and the file's content."""
    if name == "python-reference":
        return f"{name}.txt", "\n".join(_reference_paragraphs()).encode()
    if name == "python-docstrings":
        return f"{name}.jsonl", b"\n".join(map(orjson.dumps, _docstrings()))
    for path in sorted(_FOLDER.iterdir()):
        if path.stem == name and path.suffix != ".py" and path.is_file():
            return path.name, path.read_bytes()
    raise LookupError(f"The demo has no corpus named {name!r}.")


def _reference_paragraphs() -> list[str]:
    """The language reference's prose, without its headings, grammar, tables and examples. Topics overlap."""
    from pydoc_data.topics import topics

    paragraphs = []
    for block in re.split(r"\n\s*\n", "\n\n".join(topics.values())):
        text = " ".join(block.split())
        text = re.sub(r"^(\*|\d+\.) | ?\[\d+\](?= |$)|^\[\d+\] ", "", text)  # bullets and footnote marks
        text = re.sub(r"(?<![\w*])\*{1,2}(\w[^*]*?)\*{1,2}", r"\1", text).replace('"', "")
        if not _CODE.search(block) and _is_prose(text):
            paragraphs.append(text)
    return list(dict.fromkeys(paragraphs))


def _is_prose(text: str) -> bool:
    words = text.split()
    plain = sum(word.strip(".,;:()").isalpha() for word in words)
    return len(words) >= 6 and text[0].isupper() and text.endswith((".", ":", ".)")) and plain >= 0.7 * len(words)


def _docstrings() -> Iterator[dict[str, str | int]]:
    library = Path(sysconfig.get_path("stdlib"))
    seen = set()
    for module in _MODULES.split():
        for path in sorted([*library.glob(f"{module}.py"), *(library / module).rglob("*.py")]):
            dotted = ".".join(path.relative_to(library).with_suffix("").parts).removesuffix(".__init__")
            if re.search(r"\.(tests?|__main__)\b", dotted):
                continue
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(path.read_bytes())
            for name, docstring in _documented(tree, dotted):
                text = "\n\n".join(" ".join(block.split()) for block in re.split(r"\n\s*\n", docstring))
                words, lines = len(text.split()), docstring.count("\n") + 1
                if words >= 5 and name not in seen and text not in seen:
                    seen |= {name, text}
                    yield {"id": name, "title": name, "text": text, "label": module, "words": words, "lines": lines}


def _documented(node: _Documented, name: str) -> Iterator[tuple[str, str]]:
    if docstring := ast.get_docstring(node):
        yield name, docstring
    if isinstance(node, ast.Module | ast.ClassDef):
        for child in node.body:
            if isinstance(child, _Documented):
                yield from _documented(child, f"{name}.{child.name}")
