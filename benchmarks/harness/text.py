"""Text to measure on: a seeded, made-up language, or the user's own files."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordprior.app.ingest.reading import Hints, Limits, Reading
from wordprior.core.errors import InputError

Integers = NDArray[np.int64]
Tagged = tuple[list[str], list[str]]

SCRIPTS = {
    "latin": [first + second for first in [*"tnsrldcmpbfghvw", "st", "th"] for second in [*"eaoiu", "en", "ar"]],
    "cyrillic": [first + second for first in "нтсрвлкмдпзбгчж" for second in "оеаиуыя"],
    "arabic": [first + second for first in "لمنرتبدسعفهقكحج" for second in ["", *"اويلمن"]],
    "devanagari": [first + second for first in "करनसतमहलपयवदबजग" for second in ["", *"ािीुेो"]],
    "chinese": [chr(0x4E00 + 7 * number) for number in range(2500)],
}
"""The syllables of each script."""
_WORDS = 400_000
_LONGEST_SENTENCE = 60
_SENTENCES_PER_DOCUMENT = 6


@dataclass(frozen=True)
class Text:
    """The same text as lines and as documents, with a label for each document."""

    sentences: list[str]
    documents: list[str]
    labels: list[str]

    def plain(self) -> bytes:
        """A sentence per line."""
        return "\n".join([*self.sentences, ""]).encode()

    def rows(self) -> list[dict[str, str]]:
        pairs = enumerate(zip(self.documents, self.labels, strict=True))
        return [{"id": str(number), "text": text, "label": label} for number, (text, label) in pairs]

    def jsonl(self) -> bytes:
        return b"".join(orjson.dumps(row) + b"\n" for row in self.rows())


def generate(tokens: int, script: str = "latin", seed: int = 0, topics: int = 20) -> Text:
    """About `tokens` words, with capitals and punctuation. Another seed gives fresh text in the same language."""
    words, _, offsets, sentence_topics = _sample(tokens, seed, topics, tags=17)
    forms = np.where(np.random.default_rng(seed).random(len(words)) < 0.06, 2, 0)
    forms[offsets[:-1]], forms[offsets[1:] - 1] = 1, 3
    space = pa.scalar("" if script == "chinese" else " ", pa.large_string())
    written = _written_forms(script, 17).take(forms * _WORDS + words)
    sentences = pc.binary_join(pa.LargeListArray.from_arrays(offsets, written), space)
    starts = np.arange(0, len(sentences), _SENTENCES_PER_DOCUMENT)
    documents = pc.binary_join(pa.LargeListArray.from_arrays(np.append(starts, len(sentences)), sentences), space)
    return Text(sentences.to_pylist(), documents.to_pylist(), [f"topic-{topic}" for topic in sentence_topics[starts]])


def generate_tagged(tokens: int, script: str = "latin", seed: int = 0, tags: int = 17) -> list[Tagged]:
    """Sentences as (tokens, tags). A word's ending hints at its tag, and some words have two."""
    words, classes, offsets, _ = _sample(tokens, seed, 20, tags)
    names = pa.array([f"T{tag}" for tag in range(tags)])
    columns = _written_forms(script, tags).take(words), names.take(classes)
    return list(zip(*(pa.LargeListArray.from_arrays(offsets, column).to_pylist() for column in columns), strict=True))


def own_text(folder: Path, tokens: int, seed: int) -> Text:
    """Up to `tokens` words of the files in a folder. Seed 0 takes from nine tenths of them, any other from the rest."""
    documents, labels = _read_folder(folder)
    run = max(1, min(100, len(documents) // 100))
    chosen = [number for number in range(len(documents)) if (number // run % 10 == 9) == bool(seed)]
    sizes = np.cumsum([max(documents[number].count(" ") + 1, len(documents[number]) // 8) for number in chosen])
    chosen = chosen[: np.searchsorted(sizes, tokens) + 1]
    texts = [documents[number] for number in chosen]
    lines = [line for text in texts for line in text.split("\n") if line.strip()]
    return Text(lines, texts, [labels[number] for number in chosen])


@cache
def _read_folder(folder: Path) -> tuple[list[str], list[str]]:
    """A document with no label takes its file's name."""
    documents, labels = [], []
    for path in sorted(path for path in folder.rglob("[!.]*") if path.is_file()):
        try:
            batches = list(Reading(path, Hints(filename=path.name, id_field=""), Limits()))
        except InputError as error:
            raise SystemExit(f"{path}: {error}") from error
        for row in (row for batch in batches for row in batch.to_pylist() if row["text"]):
            documents.append(row["text"])
            labels.append(str(orjson.loads(row["fields"]).get("label", path.name)))
    if len(documents) < 10:
        raise SystemExit(f"{folder} must hold at least ten documents.")
    return documents, labels


def _sample(tokens: int, seed: int, topics: int, tags: int) -> tuple[Integers, Integers, Integers, Integers]:
    """Words, their tags, where each sentence starts, and each sentence's topic. All sentences grow in step.

    Tags follow a Markov chain, and a word's rank within its tag follows Zipf's law. Most draws are not fresh: they
    are fixed by a hash of the last word, the last two or the topic, so those contexts have favourite successors.
    """
    random = np.random.default_rng(seed)
    lengths = np.clip(random.gamma(4, 4.5, max(1, tokens // 18)).astype(np.int64) + 1, 3, _LONGEST_SENTENCE)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    document = np.arange(len(lengths)) // _SENTENCES_PER_DOCUMENT
    topic = random.integers(topics, size=document[-1] + 1)[document]
    chain = np.random.default_rng(tags).dirichlet(np.full(tags, 5 / tags), tags).cumsum(axis=1)
    chain = (chain + np.arange(tags)[:, None]).ravel()
    words, classes = np.zeros((2, offsets[-1]), np.int64)
    for position in range(lengths.max()):
        alive = np.flatnonzero(lengths > position)
        at = offsets[alive] + position
        last, before = (words[at - back] + 1 if position >= back else 0 * at for back in (1, 2))
        cause = random.choice(4, len(at), p=[0.25, 0.35, 0.2, 0.2])
        context = np.choose(
            cause, [last * _WORDS + before, -last, topic[alive] + 2**40, random.integers(2**50, size=len(at))]
        )
        favourite = (np.array([4, 30, 1000, 1])[cause] ** random.random(len(at))).astype(np.int64)
        key = context * 1009 + favourite
        previous = classes[at - 1] if position else 0 * at
        tag = (
            np.searchsorted(chain, previous + _uniform(key, 1)).clip(previous * tags, previous * tags + tags - 1) % tags
        )
        closed = (tag % 3 == 0) & (cause != 2)  # a few short words, as articles and prepositions are
        size = np.where(closed, 12, _WORDS // tags - 1)
        rank = (size ** (_uniform(key, 2) ** np.where(cause == 2, 0.7, 1.3))).astype(np.int64) - 1
        words[at], classes[at] = rank * tags + (tag + (rank % 7 == 3)) % tags, tag
    return words, classes, offsets, topic


def _uniform(keys: Integers, salt: int) -> NDArray[np.float64]:
    """A number in [0, 1) that each key fixes."""
    mixed = (keys * 4 + salt).astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(11)) / 2**53


@cache
def _written_forms(script: str, tags: int) -> pa.Array:
    """Every word bare, then capitalized, then before a comma, then before a full stop. Common words are short."""
    syllables, random = pa.array([*SCRIPTS[script], ""], pa.large_string()), np.random.default_rng(0)
    count, (rank, tag) = len(syllables) - 1, np.divmod(np.arange(_WORDS), tags)
    length = 1 + (rank > 30) + (script != "chinese") * (rank > 300) * random.integers(1, 3, _WORDS)
    stems = [np.where(place < length, random.integers(count, size=_WORDS), count) for place in range(4)]
    ending = np.where(rank > 2, (tag * 3 + random.integers(4, size=_WORDS)) % count, count)
    nothing = pa.scalar("", pa.large_string())
    bare = pc.binary_join_element_wise(*(syllables.take(part) for part in [*stems, ending]), nothing)
    marks = {"chinese": "，。", "devanagari": ",।", "arabic": "،."}.get(script, ",.")
    marked = [pc.binary_join_element_wise(bare, pa.scalar(mark, pa.large_string()), nothing) for mark in marks]
    return pa.concat_arrays([bare, pc.utf8_capitalize(bare), *marked])
