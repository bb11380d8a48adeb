import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest.reading import Limits
from wordprior.core.errors import InputError

WORDS = ["the", "of", "a", "river", "miller", "walked", "slowly", "towards", "old", "bridge", "and", "remembered"]


def sentences(count, shortest=5, longest=25, seed=0):
    choose = random.Random(seed)
    return [" ".join(choose.choices(WORDS, k=choose.randint(shortest, longest))) for _ in range(count)]


def paragraphs(count):
    return [" ".join(f"{line.capitalize()}." for line in sentences(2 + seed % 5, seed=seed)) for seed in range(count)]


def test_each_filled_line_is_a_document_that_continues_the_last(read):
    found = read("one \r\n\r\n \t\n  two\vhalves\u2028\rthree", "a.txt")
    assert found.texts == ["one", "  two\vhalves\u2028", "three"]
    assert found.continues == [False, True, True]


@given(
    st.lists(st.text('ab é北😀,"', min_size=1, max_size=30).map(lambda text: text + "z"), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(range(16, 64, 4)),
)
def test_lines_survive_any_cut_between_blocks(read, lines, newline, encoding, chunk):
    found = read(newline.join(lines).encode(encoding), "a.txt", chunk=chunk, unwrap=False)
    assert found.texts == lines
    assert found.continues == [False] + [True] * (len(lines) - 1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The café on the corner serves crème brûlée, and it’s the best.", "cp1252"),
        ("Мы долго шли вдоль реки и говорили о прошлом лете.", "cp1251"),
        ("今日は天気が良いので、公園へ散歩に行きました。", "shift_jis"),
        ("今天天气很好，我们一起去公园散步，然后回家吃饭。", "gbk"),
        ("No mark at the start of this file.", "utf-16-le"),
    ],
)
def test_encodings(read, text, encoding):
    assert read(text.encode(encoding), "a.txt").texts == [text]


def test_a_code_page_that_shows_only_after_megabytes(read):
    last = "The café serves crème brûlée, and it’s the best."
    assert read(("plain words\n" * 200_000 + last).encode("cp1252"), "a.txt").texts[-1] == last


def test_a_stray_byte_in_utf8_is_refused_with_its_line(read):
    with pytest.raises(InputError, match=r"Line 3: .* not valid utf-8"):
        read("café\nnaïve\n".encode() + b"bad \xff byte\n", "a.txt")


def test_a_named_encoding(read):
    assert read("żółw".encode("cp1250"), encoding="cp1250").texts == ["żółw"]
    assert read("żółw".encode("cp1250"), content_type="text/plain; charset=windows-1250").texts == ["żółw"]
    for name in ("klingon", "zlib", "a\0"):
        with pytest.raises(InputError, match="no encoding named"):
            read("a", encoding=name)


@pytest.mark.parametrize("content", [b"%PDF-1.7\nstream", b"\x89PNG\r\n", random.Random(0).randbytes(5000)])
def test_what_is_not_text_is_refused(read, content):
    with pytest.raises(InputError):
        read(content, "a.txt")


@pytest.mark.parametrize("width", [40, 72, 100])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hard_wrapped_prose_is_read_as_paragraphs(read, width, newline):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs(60)).replace("\n", newline)
    found = read(wrapped, "novel.txt", chunk=4001)
    assert found.texts == paragraphs(60)
    assert found.detected["unwrapped"]
    assert read(wrapped, "novel.txt", unwrap=False).texts == [line for line in wrapped.split(newline) if line]


def test_wrapped_prose_with_no_blank_lines(read):
    found = read("\n".join(textwrap.fill(paragraph, 72, initial_indent="  ") for paragraph in paragraphs(40)))
    assert " ".join(found.texts) == " ".join(paragraphs(40))
    assert len(set(found.texts) & set(paragraphs(40))) > 20


def test_a_list_after_wrapped_prose_keeps_its_lines(read):
    wrapped = "\n\n".join(map(textwrap.fill, paragraphs(300)))
    assert read("\n".join([wrapped, "", *sentences(100, 1, 30)])).texts == paragraphs(300) + sentences(100, 1, 30)


def test_wrapped_chinese_gains_no_spaces(read):
    paragraph = "我们沿着河边走了很久，谈起去年夏天的事情。" * 7
    assert read("\n\n".join([textwrap.fill(paragraph, 32)] * 5)).texts == [paragraph] * 5


@pytest.mark.parametrize(
    "lines",
    [
        sentences(300),
        sentences(300, 1, 5),
        sentences(300, 12, 12),
        [f"{line.capitalize()}." for line in sentences(300, 11, 13)],
        [line if number % 6 else "" for number, line in enumerate(sentences(300, 11, 13))],
        [f"2024-01-01 12:00:{second:02} Request served. Took {second} ms on host alpha" for second in range(60)],
    ],
)
def test_lists_and_sentences_are_never_unwrapped(read, lines):
    assert read("\n".join(lines), "a.txt").texts == list(filter(None, lines))


def test_unwrapping_on_request(read):
    assert read("a\nb\n\nc\nd", unwrap=True).texts == ["a b", "c d"]


@pytest.mark.parametrize("text", ["a,b\nc,d", "[music] hello", '["so" he said]', "{name} signs in", "1/2 3/4\n5/6 7/8"])
def test_unnamed_text_is_taken_for_nothing_else(read, text):
    assert read(text).texts == text.split("\n")


@pytest.mark.parametrize("hints", [{}, {"unwrap": True}, {"whole_files": True}])
def test_a_long_document_is_refused(read, hints):
    with pytest.raises(TooLargeError, match="1,000 bytes"):
        read("short\n" + "a" * 1001 + "\nshort\n", limits=Limits(document_bytes=1000), **hints)
