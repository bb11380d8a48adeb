"""Which format a file is in: what the caller says, else its name, else its content type, else its first bytes."""

import re

from wordprior.app.ingest.hints import Format
from wordprior.app.ingest.plain import NOTE_ENDINGS

_ENDINGS: dict[Format, str] = {
    "text": " ".join([".txt .text", *NOTE_ENDINGS]),
    "jsonl": ".jsonl .ndjson .jsonlines .jl",
    "json": ".json",
    "csv": ".csv .psv",
    "tsv": ".tsv .tab",
    "parquet": ".parquet .pq",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "conllu": ".conllu",
    "conll": ".conll .conllx .iob .iob2 .bio",
    "tagged": ".tagged .pos",
}
_BY_ENDING = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_BY_CONTENT_TYPE: dict[str, Format] = {
    "text/plain": "text",
    "text/markdown": "text",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/jsonl": "jsonl",
    "application/x-ndjson": "jsonl",
    "application/x-jsonlines": "jsonl",
}
_NOT_TEXT = re.compile(rb"%PDF-\d|\x89PNG|\xff\xd8\xff|GIF8[79]a|PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x7fELF|\{\\rtf1")
_MARKUP_ENDINGS = {".html", ".htm", ".xml", ".svg", ".css", ".js", ".ipynb", ".canvas"}


def named_format(name: str, content_type: str | None) -> Format | None:
    media_type = (content_type or "").partition(";")[0].strip().lower()
    return _BY_ENDING.get(_ending(name)) or _BY_CONTENT_TYPE.get(media_type)


def binary_format(head: bytes, name: str) -> Format | None:
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    old_office = head.startswith(b"\xd0\xcf\x11\xe0")
    return "xlsx" if old_office and not name.lower().endswith((".doc", ".ppt", ".msg", ".db")) else None


def is_unreadable(head: bytes) -> bool:
    return bool(_NOT_TEXT.match(head))


def is_attachment(name: str, head: bytes) -> bool:
    """Whether a file in an archive is a picture, a program or the like, which lies beside the text and is left out."""
    if named_format(name, None) or binary_format(head, name):
        return False
    return is_unreadable(head) or b"\0" in head[:8192] or _ending(name) in _MARKUP_ENDINGS


def _ending(name: str) -> str:
    return name[name.rfind(".") :].lower()
