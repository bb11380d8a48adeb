"""Which column is the text, which the id, and so on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from wordprior.app.errors import UnclearColumnError
from wordprior.app.ingest.hints import Hints, Limits
from wordprior.core.errors import InputError

Sample = Callable[[str], list[Any]]
"""Gives the first values of a column."""

# The names that are recognized for each role, the surest group first.
_NAMES = {
    "id": ["id", "docid documentid docno ticketid ticketnumber issuekey articleid messageid reviewid tweetid uuid"],
    "tokens": ["tokens", "words"],
    "tags": ["tags", "nertags", "upos postags pos", "labels"],
    "correction": ["correction", "corrected correct correctspelling intended"],
    "count": ["count", "frequency freq occurrences"],
    "label": ["label", "category class sentiment intent", "topic"],
    "title": ["title", "subject headline heading ticketsubject", "summary"],
    "text": [
        "text",
        "texte texto testo tekst текст 文本",
        "body content contents description ticketdescription message fulltext reviewtext abstract article document "
        "passage paragraph sentence review tweet transcript transcription utterance misspelling misspelled typo",
        "comment comments note notes feedback query question answer prompt response word term phrase wrong",
    ],
}
SHEET = "sheet"
"""The column that says which sheet of a workbook a row is from. It takes a role only when asked to."""
ROLES = tuple(_NAMES)
KNOWN_NAMES = frozenset(name for groups in _NAMES.values() for group in groups for name in group.split())
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?|NA|N/A|nan|NaN|null")


@lru_cache(4096)
def simplified(name: str) -> str:
    """`Ticket ID` and `ticket_id` are one name."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def is_number(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, int | float) for item in value)
    return isinstance(value, int | float) or (isinstance(value, str) and bool(_NUMBER.fullmatch(value.strip())))


@dataclass
class Roles:
    """The roles of one file's columns. A role that no column has by choice maps to the empty name."""

    hints: Hints
    limits: Limits
    remembered: dict[str, str]
    columns: dict[str, None] = field(default_factory=dict)
    chosen: dict[str, str] = field(default_factory=dict)
    guessed_id: bool = False

    def meet(self, names: Iterable[str], sample: Sample) -> None:
        """Takes in a batch's columns. Objects may bring new ones at any point, but a choice once made stands."""
        known = len(self.columns)
        self.columns.update(dict.fromkeys(names))
        if len(self.columns) == known:
            return
        self.limits.check_columns(len(self.columns))
        for role in ROLES:
            if role not in self.chosen and (column := self._requested(role)) is not None:
                self.chosen[role] = column
        for role in ROLES:
            if role not in self.chosen and self._hint(role) is None and (column := self._recognized(role, sample)):
                self.chosen[role] = column
        if "text" not in self.chosen and self._hint("text") is None and (column := self._likely_text(sample)):
            self.chosen["text"] = column
        if self._hint("text"):
            self._require("text")

    def finish(self) -> None:
        for role in ROLES:
            if self._hint(role):
                self._require(role)

    def worth_remembering(self) -> dict[str, str]:
        """Not a guessed id, which must prove unique each time, nor what only made do for a file with no text."""
        mapping = {f"{role}_field": column for role, column in self.chosen.items() if column or role == "id"}
        if self.guessed_id:
            del mapping["id_field"]
        if self.chosen.get("text") == self.chosen.get("title") and not self._hint("text"):
            mapping.pop("text_field", None)
        return mapping

    def renames(self) -> list[tuple[str, str]]:
        """The (key, column) pairs of a document's `fields`."""
        taken = {role for role, column in self.chosen.items() if column} | {"id", "text"}
        pairs = []
        for column in self.columns:
            roles = [role for role, chosen in self.chosen.items() if column and chosen == column]
            copies = [role for role in roles if role not in ("id", "text")]
            if copies == roles and simplified(column) not in roles:
                displaced = column in taken or self.chosen.get(column) == ""
                pairs.append((self._unused(f"original_{column}") if displaced else column, column))
            pairs += [(role, column) for role in copies]
        return pairs

    def _unused(self, name: str) -> str:
        return self._unused(f"{name}_") if name in self.columns else name

    def _hint(self, role: str) -> str | None:
        hint: str | None = getattr(self.hints, f"{role}_field")
        return self.hints.tag_field if hint is None and role == "tags" else hint

    def _require(self, role: str) -> None:
        if role not in self.chosen:
            message = f"`{role}_field` is {self._hint(role)!r}, but the columns are {self._listed()}."
            raise UnclearColumnError(message, list(self.columns)) if role == "text" else InputError(message)

    def _requested(self, role: str) -> str | None:
        name = self._hint(role)
        if name is None:
            name = self.remembered.get(f"{role}_field")
            if name and name in self.chosen.values():
                return None
        if not name or name in self.columns:
            return name
        return next((column for column in self.columns if simplified(column) == simplified(name)), None)

    def _free(self) -> list[str]:
        asked = {simplified(hint) for role in ROLES if (hint := self._hint(role))} | {SHEET}
        return [name for name in self.columns if name not in self.chosen.values() and simplified(name) not in asked]

    def _recognized(self, role: str, sample: Sample) -> str | None:
        free = self._free()
        for rank, group in enumerate(_NAMES[role]):
            found = [column for name in group.split() for column in free if simplified(column) == name]
            if rank == 0 and found:
                return role if role in found else found[0]
            found = [column for column in found if self._fits(role, sample(column))]
            if role == "text" and found:
                prose = self._prose(sample)
                if group is _NAMES[role][-1] and set(prose) - set(found):
                    return None
                found = [column for column in found if column in prose] or found
                if len(found) > 1:
                    raise self._unclear()
            if found:
                self.guessed_id |= role == "id"
                return found[0]
        return None

    def _fits(self, role: str, values: list[Any]) -> bool:
        """Whether a column whose name only suggests a role has the values for it."""
        filled = _filled(values)
        if role == "id":
            return len(set(map(str, filled))) == len(values)
        if role in ("tokens", "tags"):
            return (role == "tokens" or "tokens" in self.chosen) and all(isinstance(value, list) for value in filled)
        if role == "count":
            return all(map(is_number, filled))
        return role == "label" or not filled or not all(map(is_number, filled))

    def _prose(self, sample: Sample) -> list[str]:
        return [column for column in self._free() if _is_prose(_filled(sample(column)))]

    def _likely_text(self, sample: Sample) -> str | None:
        """The text column when no name gives it away, or None if the file needs none."""
        if self.chosen.get("tokens") and not all(map(is_number, _filled(sample(self.chosen["tokens"])))):
            return None
        values = {column: filled for column in self._free() if (filled := _filled(sample(column)))}
        wordy = [column for column, filled in values.items() if not all(map(is_number, filled))]
        prose = self._prose(sample)
        if len(prose) == 1:
            return prose[0]
        if not prose and self.chosen.get("title"):
            return self.chosen["title"]
        categories = all(len(set(map(str, values[column]))) * 2 <= len(values[column]) for column in wordy)
        if not wordy or (not prose and categories and len(values) - len(wordy) >= 2):
            return None  # a table of points
        if len(wordy) == 1 and all(isinstance(value, str | int | float) for value in values[wordy[0]]):
            return wordy[0]
        raise self._unclear()

    def _unclear(self) -> UnclearColumnError:
        message = f"It is unclear which column holds the text. Name one with `text_field`: {self._listed()}."
        return UnclearColumnError(message, list(self.columns))

    def _listed(self) -> str:
        names = [repr(name[:60]) for name in list(self.columns)[:50]]
        return ", ".join(names) + (", …" if len(self.columns) > 50 else "")


def _filled(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not None and value != ""]


def count_words(text: str) -> float:
    """Or their like, in a script that has no spaces."""
    return len(text.split()) + len(re.findall("[\u0e00-\u0eff\u3040-\u9fff]", text)) / 2


def _is_prose(values: list[Any]) -> bool:
    """Four words a cell on average."""
    texts = [value[:500] for value in values[:100] if isinstance(value, str)]
    return bool(texts) and sum(map(count_words, texts)) >= 4 * len(texts)
