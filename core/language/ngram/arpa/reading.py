"""Reads an ARPA file as toolkits write it, and refuses a damaged one with the line at fault."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa

from wordprior.core.arrays import Bytes, Int32s
from wordprior.core.errors import InputError
from wordprior.core.language.lexicon import Lexicon, lexicon_of
from wordprior.core.language.ngram.arpa import CHARACTER_NAMES, LN_10
from wordprior.core.language.ngram.arpa.assembly import Table, assemble, reachable, stacked
from wordprior.core.language.ngram.arpa.parsing import (
    BAD_BACKOFF,
    BAD_LOGPROB,
    LOWEST,
    WRONG_FIELDS,
    Entries,
    parse_entries,
    room_for_entries,
)
from wordprior.core.language.ngram.model import NgramModel, shape_of
from wordprior.core.language.ngram.ranking import peaks_of
from wordprior.core.language.ngram.seating import NEVER
from wordprior.core.language.ngram.trie import MAX_NGRAMS, MAX_ORDER
from wordprior.core.language.stream import BEGIN, END, SPECIALS, UNKNOWN
from wordprior.core.parallel import THREADS
from wordprior.core.pipeline import pipelined
from wordprior.core.text.strings import strings_from
from wordprior.core.text.tokenizers import TokenizerName
from wordprior.core.text.vocabulary import ABSENT, Interner, Vocabulary, look_up, vocabulary_of
from wordprior.core.training import Progress, Trained, silent, within

_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_FAULTS = {
    WRONG_FIELDS: "a {order}-gram needs a log probability, {order} word(s) and at most a back-off weight",
    BAD_LOGPROB: "the line does not start with a base-10 log probability",
    BAD_BACKOFF: "what follows the {order} word(s) of a {order}-gram is not a back-off weight",
}


def read_arpa(
    blocks: Iterable[bytes],
    tokenizer: TokenizerName = "whitespace",
    lowercase: bool = False,
    progress: Progress = silent,
) -> Trained[NgramModel]:
    """From UTF-8 text, in blocks of whole lines."""
    reader = _Reader(blocks, within(progress, 0, 0.7))
    listed, unigrams = reader.unigrams()
    lexicon, ids = _lexicon(listed, tokenizer, lowercase)
    tables = [_every_word(unigrams, ids, lexicon.size)]
    tables += [reader.ngrams(order, listed, ids) for order in range(2, len(reader.counts) + 1)]
    reader.finish()
    trie = assemble(tables, lexicon.words, within(progress, 0.7, 1))
    model = NgramModel(lexicon, trie, peaks_of(trie))
    return Trained(model, {**shape_of(model), "listed_ngrams": reader.counts})


def _lexicon(listed: Vocabulary, tokenizer: TokenizerName, lowercase: bool) -> tuple[Lexicon, Int32s]:
    try:
        listed.words.check()
    except pa.ArrowInvalid as error:
        raise InputError("The ARPA file's words are not UTF-8. Convert it, with iconv for example.") from error
    renamed = {"<UNK>": SPECIALS[UNKNOWN]}
    if tokenizer == "characters":
        renamed |= {name: character for character, name in CHARACTER_NAMES.items()}
    words = listed.words.to_list()
    for number, taken, name in zip(
        listed.ids([*renamed]), listed.ids([*renamed.values()]), renamed.values(), strict=True
    ):
        if number != ABSENT and taken == ABSENT:
            words[number] = name
    lexicon, ids = lexicon_of(strings_from(words), tokenizer, lowercase)
    if END not in ids:
        raise InputError("The ARPA file has no </s> among its 1-grams, so no sentence could end. Add it.")
    return lexicon, ids


def _every_word(unigrams: Table, ids: Int32s, size: int) -> Table:
    logprobs, backoffs = np.full(size, LOWEST * LN_10, np.float32), np.zeros(size, np.float32)
    logprobs[ids], backoffs[ids] = unigrams.logprobs, unigrams.backoffs
    logprobs[BEGIN] = NEVER
    return reachable(Table(np.arange(size, dtype=np.int32)[:, None], logprobs, backoffs))


def _refuse(line: int, fault: str) -> NoReturn:
    raise InputError(f"Line {line} of the ARPA file: {fault}. Correct it, or export the model again.")


class _Block(NamedTuple):
    text: Bytes
    first_line: int
    entries: Entries

    def refuse(self, fault: str, offset: int) -> NoReturn:
        _refuse(self.first_line + self.text[:offset].tobytes().count(b"\n"), fault)


class _Reader:
    """`text[position:]` is the whole lines that have been fetched but not read, and `line` the first one's number."""

    def __init__(self, blocks: Iterable[bytes], progress: Progress) -> None:
        self.blocks, self.progress = filter(None, blocks), progress
        self.text, self.position, self.line, self.entries_read = bytearray(), 0, 1, 0
        self.counts = self._header()

    def refuse(self, fault: str, lines_on: int = 0) -> NoReturn:
        _refuse(self.line + lines_on, fault)

    def expect(self, heading: bytes) -> None:
        if (found := self._peek()) is None:
            self.refuse(f"the file is cut short before {heading.decode()}", -1)
        if found != heading:
            self.refuse(f"{heading.decode()} should be here")
        self._skip()

    def finish(self) -> None:
        """Whatever follows the end is ignored, but still fetched, so that its source can find itself damaged."""
        self.expect(b"\\end\\")
        for _ in self.blocks:
            pass

    def unigrams(self) -> tuple[Vocabulary, Table]:
        """Words are numbered in the file's order."""
        interner, tables = Interner(), []
        for block in self._section(1):
            known, entries = interner.count, block.entries
            numbers = interner.add(block.text, entries.starts, entries.ends)
            for entry in np.flatnonzero(numbers != np.arange(known, known + len(numbers)))[:1]:
                block.refuse("this 1-gram is listed twice", entries.starts[entry])
            tables.append(_table(numbers, 1, entries))
        return vocabulary_of(interner.words()), stacked(tables)

    def ngrams(self, order: int, listed: Vocabulary, ids: Int32s) -> Table:
        def table_of(block: _Block) -> Table:
            numbers = look_up(listed, block.text, block.entries.starts, block.entries.ends)
            for word in np.flatnonzero(numbers == ABSENT)[:1]:
                block.refuse("a word is not among the 1-grams", block.entries.starts[word])
            return reachable(_table(ids[numbers], order, block.entries))

        return stacked(list(pipelined(table_of, self._section(order), THREADS)))

    def _header(self) -> list[int]:
        while (line := self._peek()) != b"\\data\\":
            if line is None:
                raise InputError("The file has no \\data\\ line. Send ARPA text, not a toolkit's binary model.")
            self._skip()
        self._skip()
        counts: list[int] = []
        while match := _COUNT.fullmatch(self._peek() or b""):
            if int(match[1]) != len(counts) + 1:
                self.refuse(f"the count of {len(counts) + 1}-grams should be here")
            counts.append(int(match[2]))
            if len(counts) > MAX_ORDER or sum(counts) > MAX_NGRAMS:
                self.refuse(f"a model has up to {MAX_ORDER} orders and {MAX_NGRAMS:,} n-grams")
            self._skip()
        if not counts or counts[0] == 0:
            self.refuse("the header counts no 1-grams, as in `ngram 1=1000`")
        return counts

    def _section(self, order: int) -> Iterator[_Block]:
        """An order's entries, in one or more blocks. An empty order needs no heading."""
        heading, promised, total = b"\\%d-grams:" % order, self.counts[order - 1], 0
        if promised or self._peek() == heading:
            self.expect(heading)
        while True:
            self._fetch()
            text = np.frombuffer(self.text, np.uint8)[self.position :]
            room = room_for_entries(len(text), order)
            count, size, lines, fault = parse_entries(text, order, room)
            spans = count * order
            entries = Entries(room.logprobs[:count], room.backoffs[:count], room.starts[:spans], room.ends[:spans])
            block = _Block(text, self.line, entries)
            if total + count > promised:
                surplus = room.starts[(promised - total) * order]
                block.refuse(f"the header counts only {promised:,} {order}-grams", surplus)
            if fault:
                self.refuse(_FAULTS[fault].format(order=order), lines)
            yield block
            self.position, self.line, total = self.position + size, self.line + lines, total + count
            self.entries_read += count
            self.progress("reading n-grams", self.entries_read / sum(self.counts))
            if size < len(text) or len(text) == 0:
                break
        if total < promised:
            ending = "the section ends" if len(text) else "the file is cut short"
            self.refuse(f"{ending} after {total:,} of the header's {promised:,} {order}-grams", 0 if len(text) else -1)

    def _fetch(self) -> bool:
        """Whether there is another line."""
        if self.position == len(self.text):
            self.text, self.position = bytearray(next(self.blocks, b"")), 0
            if self.text and not self.text.endswith(b"\n"):
                self.text += b"\n"
        return self.position < len(self.text)

    def _peek(self) -> bytes | None:
        """The next line that is not blank, or None at the end of the file."""
        while self._fetch():
            if line := self.text[self.position : self.text.index(b"\n", self.position)].strip():
                return bytes(line)
            self._skip()
        return None

    def _skip(self) -> None:
        self.position, self.line = self.text.index(b"\n", self.position) + 1, self.line + 1


def _table(ids: Int32s, order: int, entries: Entries) -> Table:
    return Table(ids.reshape(-1, order), entries.logprobs * np.float32(LN_10), entries.backoffs * np.float32(LN_10))
