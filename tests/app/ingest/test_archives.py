import bz2
import contextlib
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest.reading import Limits
from wordprior.app.ingest.unpacking import zstd
from wordprior.core.errors import InputError

COMPRESSORS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd.compress}
TABLE = b"id,text\n1,one\n2,two\n"


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def tarred(files):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return output.getvalue()


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compression(read, ending):
    compress = COMPRESSORS[ending]
    assert read(compress(TABLE) + compress(b"3,three\n"), f"a.csv.{ending}").texts == ["one", "two", "three"]
    assert read(compress(tarred({"a.csv": TABLE}))).texts == ["one", "two"]
    for content in (TABLE, tarred({"a.csv": TABLE})):
        with pytest.raises(InputError, match="damaged or cut short"):
            read(compress(content)[:-5], f"a.csv.{ending}")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_folder_of_notes(read, pack):
    files = {
        "notes/2.txt": b"first line\nsecond line\n",
        "notes/10.txt": b"another file\n",
        "notes/plan.md": b"# The plan\n\nBuy milk.\n",
        "notes/photo.png": b"\x89PNG\r\n\0",
        "notes/.DS_Store": b"junk",
        "__MACOSX/notes/plan.md": b"junk",
    }
    found = read(pack(files))
    assert found == [
        {"text": "first line", "file": "notes/2.txt"},
        {"text": "second line", "file": "notes/2.txt"},
        {"text": "another file", "file": "notes/10.txt"},
        {"id": "notes/plan.md", "text": "# The plan\n\nBuy milk.", "title": "The plan", "file": "notes/plan.md"},
    ]
    assert found.continues == [False, True, False, False]
    assert found.detected["skipped_files"] == ["notes/photo.png"]
    whole = read(pack(files), whole_files=True, label_field="folder")[0]
    assert whole == {
        "id": "notes/2.txt",
        "text": "first line\nsecond line",
        "title": "2",
        "file": "notes/2.txt",
        "label": "notes",
    }


def test_a_fault_names_the_file_and_the_line(read):
    inner = zipped({"bad.jsonl.gz": gzip.compress(b'{"text": "a"}\n{oops}\n')})
    with pytest.raises(InputError, match=r"^inner.zip/bad.jsonl: Line 2: "):
        read(tarred({"good.csv": TABLE, "inner.zip": inner}))


def test_a_small_upload_may_not_unpack_without_end():
    assert Limits().budget(1000) == 2**30
    assert Limits().budget(10**7) == 2 * 10**10
    assert Limits(unpacked_bytes=5).budget(10**7) == 5


def test_archives_with_nothing_to_read(read):
    with pytest.raises(InputError, match=r"only such as a\.pdf"):
        read(zipped({"a.pdf": b"%PDF-1.4"}))
    with pytest.raises(InputError, match="Save it as plain text"):
        read(zipped({"[Content_Types].xml": b"<Types/>", "word/document.xml": b"<w/>"}), "a.docx")


def test_a_tar_cut_between_its_files_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(tarred({"a.txt": b"a", "b.txt": b"b"})[:1024])


def test_bombs(read):
    megabyte = gzip.compress(b"a" * 2**20)
    with pytest.raises(TooLargeError, match="Line 1"):
        read(megabyte * 4096, "a.txt.gz", limits=Limits(document_bytes=2**22))
    lines = zipped({"a.txt": b"a line\n" * 10_000})
    with pytest.raises(TooLargeError, match="Unpacked"):
        read(zipped({f"{number}.zip": lines for number in range(50)}), limits=Limits(unpacked_bytes=10**6))
    with pytest.raises(TooLargeError, match="layers deep"):
        read(zipped({"a": zipped({"b": zipped({"c": zipped({"d": lines})})})}))
    with pytest.raises(TooLargeError, match="3 files"):
        read(zipped(dict.fromkeys("abcd", b"x")), limits=Limits(files=3))


SAMPLES = {
    "a.zip": zipped({"a.csv": TABLE, "b.txt": b"text"}),
    "a.tar": tarred({"a.csv": TABLE})[:2048],
    "a.csv": 'Title\n\nid,text,n\n1,"é, ""b""\nc",2\n2,d,3\n'.encode(),
    "a.tsv": b'a\t"b\t1\nc\td\t2\n',
    "a.json": b'{"documents": [{"id": 1, "text": "a\\n", "tokens": ["a"]}, "b"]}',
    "a.jsonl": b'{"id": 1, "body": "a"}\n{"id": 2.0, "title": [1]}\n',
    "a.conllu": b"# text = a\n1-2\tab" + b"\t_" * 8 + b"\n1\ta" + b"\t_" * 8,
    "a.conll": b"1 a O\n2 b B-X\n\n# c\n1 d O\n",
    **{f"a.txt.{ending}": compress(b"some text") for ending, compress in COMPRESSORS.items() if ending != "gz"},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(read, name):
    choose, refused = random.Random(name), 0
    for _ in range(150):
        content = bytearray(SAMPLES[name])
        for _ in range(choose.randint(1, 4)):
            place = choose.randrange(len(content) + 1)
            content[place : place + choose.choice([0, 1, 1, 1, 8])] = bytes([choose.choice(b'\0\n\r\t ",;[]{}1a\xff')])
        refused += 1
        with contextlib.suppress(InputError):
            read(bytes(content), name, encoding="utf-8")
            refused -= 1
    assert refused > 0
