"""Tagged sentences: CoNLL-U, CoNLL columns and `word/TAG` text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import orjson
import pyarrow as pa

from wordprior.app.ingest.documents import Document, from_documents
from wordprior.app.ingest.hints import Format
from wordprior.app.ingest.source import Source
from wordprior.core.errors import InputError

_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_CONLLU_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){9}")
_METADATA = re.compile(r"# ?([\w.]+(?: id)?) = (.*)")
_BLANK_LINES = re.compile(r"(\n(?:[ \t]*\n)+)")
_SPAN_TAG = re.compile(r"\S+([ \t]+\S+)*[ \t]+(O|[BIESLU]-\S+)")


def tagged_format(head: bytes) -> Format | None:
    """The format of tagged sentences in a file whose name does not say, if its first lines leave no doubt."""
    lines = [line.strip() for line in head[:8192].decode(errors="ignore").split("\n")[: -1 if head[8192:] else None]]
    filled = [line for line in lines if line and not line.startswith("# ")]
    if not filled:
        return None
    if filled[0].startswith("1") and all(map(_CONLLU_LINE.fullmatch, filled)):
        return "conllu"
    if all(map(_SPAN_TAG.fullmatch, filled)) and len({len(line.split()) for line in filled}) == 1:
        return "conll" if any(re.search(r"\s[BI]-\S+$", line) for line in filled) else None
    words = " ".join(filled).split()
    if len(words) > max(2, len(filled)) and all("/" in word[1:-1] and "://" not in word for word in words):
        tags = [word.rpartition("/")[2] for word in words]
        capitals = sum(tag.isupper() for tag in tags) * 2 > len(tags)
        few = len(set(tags)) * 5 < len(tags) and sum(tag.isalpha() and len(tag) < 5 for tag in tags) * 2 > len(tags)
        return "tagged" if capitals or few else None
    return None


def read_conll(source: Source) -> Iterator[pa.RecordBatch]:
    """Reads both CoNLL-U and plain columns, since `.conll` is used for either."""
    source.detected["columns"] = ["tokens", "tags"]
    sample = source.head()[:65536].decode(errors="ignore").split("\n")
    rows = [line for line in sample if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    if source.detected["format"] == "conllu" or (rows and _CONLLU_LINE.fullmatch(rows[0])):
        source.detected["format"] = "conllu"
        parse = _conllu_parser(source)
    else:
        parse = _columns_parser(source, rows[:-1] or rows)
    for data, line in source.paragraphs():
        sentences = []
        for number, piece in enumerate(_BLANK_LINES.split(data.decode())):
            if number % 2 == 0 and (sentence := parse(piece.split("\n"), line)):
                sentences.append(sentence)
            line += piece.count("\n")
        yield from_documents(sentences)


def read_word_tags(source: Source) -> Iterator[pa.RecordBatch]:
    """A sentence per line. The tag follows a token's last slash, so `1/2/NUM` is the token `1/2`."""
    source.detected["columns"] = ["tokens", "tags"]
    for data, first_line in source.lines():
        sentences = []
        for number, line in enumerate(data.decode().replace("\t", " ").split("\n"), first_line):
            if parts := [word.rpartition("/") for word in line.split(" ") if word]:
                tokens, _, tags = zip(*parts, strict=True)
                if not (all(tokens) and all(tags)):
                    position = next(index for index, part in enumerate(parts, 1) if not all(part))
                    raise InputError(
                        f"Line {number}: token {position} is not written as word/TAG. "
                        "Mend it, or give `format=text` to read plain text."
                    )
                if "\\/" in line:  # how the Penn Treebank writes a slash in a token
                    tokens = tuple(token.replace("\\/", "/") for token in tokens)
                sentences.append(_sentence("", tokens, tags))
        yield from_documents(sentences)


def _conllu_parser(source: Source) -> Callable[[list[str], int], Document | None]:
    column = _tag_column(source, _CONLLU_COLUMNS, default=3)
    source.detected["tag_field"] = _CONLLU_COLUMNS[column]

    def parse(lines: list[str], first_line: int) -> Document | None:
        tokens: list[str] = []
        metadata, tags, written = {}, [], []
        covered = 0  # how many of the coming words are parts of a contraction that is already written
        for number, line in enumerate(lines, first_line):
            cells = line.split("\t")
            if len(cells) != 10 or not cells[0].isdecimal():
                if line.startswith("#") or not line.strip():
                    if found := _METADATA.fullmatch(line):
                        metadata[found[1]] = found[2].strip()
                    continue
                cells = line.rstrip().split("\t")
                if len(cells) != 10 or not re.fullmatch(r"\d{1,9}([-.]\d{1,9})?", cells[0]):
                    raise InputError(
                        f"Line {number}: a CoNLL-U line has a word's number and nine more columns, parted by tabs. "
                        "Mend it, or give `format=conll` for other columns."
                    )
                if "-" in cells[0]:
                    first, last = map(int, cells[0].split("-"))
                    covered = last - first + 1
                    written.append(cells)
                if not cells[0].isdecimal():
                    continue
            if cells[0] == "1" and tokens:
                raise InputError(f"Line {number}: a sentence starts here. Put a blank line before it.")
            tokens.append(cells[1])
            tags.append(cells[column])
            if covered > 0:
                covered -= 1
            else:
                written.append(cells)
        if not tokens:
            return None
        text = metadata.get("text") or "".join(row[1] + " " * ("SpaceAfter=No" not in row[9]) for row in written)
        named = {"sent_id": metadata["sent_id"]} if "sent_id" in metadata else {}
        return _sentence(text.rstrip(" "), tokens, tags, **named)

    return parse


def _columns_parser(source: Source, sample: list[str]) -> Callable[[list[str], int], Document | None]:
    separator = "\t" if sum("\t" in line.strip() for line in sample) * 2 > len(sample) else " "

    def cells_of(line: str) -> list[str]:
        return list(filter(None, line.replace("\t", separator).strip(" ").split(separator)))

    rows = list(map(cells_of, sample))
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 2
    if width < 2:
        raise InputError("A CoNLL file has a token and its tag on each line, but this has one column.")
    token_column = int(width > 2 and len(rows) > 1 and rows[0][0] in "01" and all(row[0].isdecimal() for row in rows))
    column = _tag_column(source, [""] * width, default=width - 1)
    source.detected["tag_field"] = str(column + 1)

    def parse(lines: list[str], first_line: int) -> Document | None:
        cells = separator.join(lines).split(separator)
        even = all(line.count(separator) == width - 1 for line in lines) and "" not in cells
        if even and not lines[0].startswith(("#", "-DOCSTART-")):
            return _sentence("", cells[token_column::width], cells[column::width])
        tokens: list[str] = []
        text, tags = "", []
        for number, line in enumerate(lines, first_line):
            cells = line.split(separator)
            if len(cells) != width or "" in cells:
                cells = cells_of(line)
            if not cells or line.startswith("-DOCSTART-"):
                continue
            # `#` is also a token, so a comment must come before the sentence and not look like its other lines.
            if line[0] == "#" and not tokens and ((found := _METADATA.fullmatch(line)) or len(cells) != width):
                text = found[2].strip() if found and found[1] == "text" else text
            elif len(cells) != width:
                raise InputError(f"Line {number}: it has {len(cells)} columns, but the others have {width}. Mend it.")
            else:
                tokens.append(cells[token_column])
                tags.append(cells[column])
        return _sentence(text, tokens, tags) if tokens else None

    return parse


def _tag_column(source: Source, names: list[str], default: int) -> int:
    asked = (source.hints.tag_field or "").strip().lower()
    if not asked:
        return default
    if asked in names:
        return names.index(asked)
    if re.fullmatch(r"-?\d+", asked) and 0 < abs(int(asked)) <= len(names):
        return int(asked) - 1 if int(asked) > 0 else len(names) + int(asked)
    choices = ", ".join([*filter(None, names[2:]), f"a column's number from 1 to {len(names)}"])
    raise InputError(f"`tag_field` is {asked!r}, but for this file it must be one of: {choices}.")


def _sentence(text: str, tokens: Sequence[str], tags: Sequence[str], **more: str) -> Document:
    return Document(None, text or " ".join(tokens), orjson.dumps({"tokens": tokens, "tags": tags, **more}))
