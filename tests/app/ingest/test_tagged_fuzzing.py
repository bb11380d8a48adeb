"""Damaged CoNLL-U, CoNLL and word/TAG files are refused with a reason, or read as well-formed sentences."""

import random

import pytest

from wordprior.core.errors import InputError

FILES = {
    "conllu": "# sent_id = 1\n# text = don't go\n1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tdo\t_\tAUX\tVB\t_\t0\troot\t_\tSpaceAfter=No\n2\tn't\t_\tPART\tRB\t_\t1\tneg\t_\t_\n"
    "2.1\tgo\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n1\tYes\t_\tINTJ\tUH\t_\t0\troot\t_\t_\n",
    "conll": "-DOCSTART- -X- O\n\nAna NNP B-PER\nleft VBD O\n\nLima NNP B-LOC\n",
    "tagged": "Ana/B-PER left/O 1/2/NUM ./O\nLima/B-LOC é/O\n",
}
PIECES = [b"", b"\n", b"\n\n", b"\r", b"\t", b" ", b"/", b"#", b"-", b".", b"=", b"_", b"0", b"\0", b"\xff"]
PIECES += [b"9" * 5000, "²".encode(), "\u2028".encode(), b"1-999999999999"]


@pytest.mark.parametrize("form", FILES)
def test_mutated_files_are_refused_or_sound(read, form):
    choose, accepted = random.Random(0), 0
    for _ in range(300):
        text = bytearray(FILES[form].encode())
        for _ in range(choose.randint(1, 3)):
            start = choose.randrange(len(text))
            text[start : start + choose.choice([0, 0, 1, 1, 8])] = choose.choice(PIECES)
        try:
            sentences = read(bytes(text), format=form, encoding="utf-8")
        except InputError:
            continue
        accepted += 1
        assert all(len(row["tokens"]) == len(row["tags"]) > 0 for row in sentences), text
    assert 0 < accepted < 300
