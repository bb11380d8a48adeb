"""Compressed files and archives, opened layer by layer within one budget."""

import bz2
import errno
import gzip
import io
import lzma
import re
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest.hints import Limits
from wordprior.core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 2**21
_COMPRESSIONS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
}
_MAGIC = re.compile(b"|".join(b"(?P<%b>%b)" % (name.encode(), magic) for name, (magic, _) in _COMPRESSIONS.items()))
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError, OSError)
_PACKED_ENDING = re.compile(r"\.(gz|gzip|xz|bz2|zst|zstd)$", re.IGNORECASE)
_HIDDEN, _DIGITS = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$)"), re.compile(r"\d+")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


class Member(NamedTuple):
    """A file with its wrappings off. `path` is set if it lies on disk as it is."""

    name: str
    chunks: Iterator[bytes]
    archived: bool
    path: Path | None = None
    workbook: bool = False


@dataclass
class Unpacker:
    """Finds the files in an upload. Nothing is ever written under a name that an archive gives."""

    limits: Limits
    scratch: Path
    budget: int
    layers: list[str] = field(default_factory=list)
    spent: int = 0
    files: int = 0

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > self.budget:
            raise TooLargeError(
                f"Unpacked, the upload is larger than the limit of {self.budget:,} bytes. Upload it in parts."
            )

    def members(self, path: Path, name: str) -> Generator[Member, None, None]:
        with path.open("rb") as stream:
            yield from self._opened(Member(name, self.chunks(stream), False, path), 0)

    def chunks(self, stream: IO[bytes]) -> Iterator[bytes]:
        with _refusing_damage():
            while chunk := stream.read(CHUNK_BYTES):
                self.spend(len(chunk))
                yield chunk

    @contextmanager
    def on_disk(self, member: Member) -> Iterator[Path]:
        """For the formats that are read from their end."""
        if member.path:
            yield member.path
            return
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            with (path := Path(folder, "unpacked")).open("wb") as copy:
                copy.writelines(member.chunks)
            yield path

    def _opened(self, member: Member, depth: int) -> Iterator[Member]:
        head = next(member.chunks, b"")
        member = member._replace(chunks=_prefixed(head, member.chunks))
        layer = _layer_of(head)
        if layer is None:
            yield member
            return
        if depth >= self.limits.nesting:
            raise TooLargeError(f"The upload is packed more than {self.limits.nesting} layers deep. Unpack it first.")
        if layer == "zip":
            yield from self._zipped(member, depth)
            return
        self._note(layer)
        stream = io.BufferedReader(_Stream(member.chunks))
        if layer == "tar":
            yield from self._tarred(member, stream, depth)
        else:
            unpacked = self.chunks(_COMPRESSIONS[layer][1](stream))
            yield from self._opened(Member(_PACKED_ENDING.sub("", member.name), unpacked, member.archived), depth + 1)

    def _tarred(self, member: Member, stream: IO[bytes], depth: int) -> Iterator[Member]:
        with _refusing_damage(), tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictEntry, bufsize=2**16) as tar:
            while entry := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                self._count_files(1)
                if entry.isfile() and not _hidden(entry.name) and (content := tar.extractfile(entry)):
                    yield from self._entry(member, entry.name, content, depth)
            while stream.read(CHUNK_BYTES):  # the checksum of a compressed archive comes at its very end
                pass

    def _zipped(self, member: Member, depth: int) -> Iterator[Member]:
        with self.on_disk(member) as path, _refusing_damage(), self._zip_file(path) as archive:
            declared = sum(entry.file_size for entry in archive.infolist())
            self.spend(declared)
            names = set(archive.namelist())
            if names & _WORKBOOK_PARTS:
                yield member._replace(path=path, workbook=True)
                return
            if "[Content_Types].xml" in names:  # an Office document, of which the caller can make nothing
                yield member._replace(name=member.name or "upload.docx", chunks=iter([b"PK\x03\x04"]))
                return
            self.spend(-declared)
            self._note("zip")
            for entry in sorted(archive.infolist(), key=lambda entry: _natural_order(entry.filename)):
                self._count_files(1)
                if entry.is_dir() or _hidden(entry.filename):
                    continue
                # With other methods, `zipfile` unpacks all that it has read at once, however large that is.
                if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(
                        f"{entry.filename}: it has a password or unusual compression. Use an ordinary zip."
                    )
                with archive.open(entry) as content:
                    yield from self._entry(member, entry.filename, content, depth)

    def _zip_file(self, path: Path) -> zipfile.ZipFile:
        """`zipfile` loads the whole list of files, so its size is looked at first."""
        with path.open("rb") as file:
            ending = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if ending and ending[zipfile._ECD_SIZE] > max(2**20, 200 * self.limits.files):  # type: ignore[attr-defined]
            self._count_files(self.limits.files + 1)
        return zipfile.ZipFile(path)

    def _entry(self, archive: Member, name: str, content: IO[bytes], depth: int) -> Iterator[Member]:
        name = name.encode(errors="replace").decode().replace("\\", "/").removeprefix("./")
        name = f"{archive.name}/{name}" if archive.archived else name
        try:
            yield from self._opened(Member(name, self.chunks(content), True), depth + 1)
        except InputError as error:
            raise inside(name, error) from error.__cause__

    def _note(self, layer: str) -> None:
        if layer not in self.layers:
            self.layers.append(layer)

    def _count_files(self, count: int) -> None:
        self.files += count
        if self.files > self.limits.files:
            raise TooLargeError(f"The archive holds more than {self.limits.files:,} files. Upload it in parts.")


def inside(name: str, error: InputError) -> InputError:
    """The same error, saying which file of an archive it is about."""
    if not str(error).startswith(name):
        error.args = (f"{name}: {error}", *error.args[1:])
    return error


class _Stream(io.RawIOBase):
    """Chunks as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


class _StrictEntry(tarfile.TarInfo):
    """`tarfile` takes a missing or damaged header for the archive's end, and reads a long name of any size whole."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        if not self.isfile() and self.size > CHUNK_BYTES:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(tar)  # type: ignore[misc]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, NotImplementedError, RecursionError, UnicodeDecodeError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # the disk's fault, not the file's
            raise
        raise InputError(f"The packed file is damaged or cut short ({error}). Pack and upload it again.") from error


def _layer_of(head: bytes) -> str | None:
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if head[257:265] in (b"ustar\x0000", b"ustar  \x00"):
        return "tar"
    return magic.lastgroup if (magic := _MAGIC.match(head)) else None


def _prefixed(head: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
    yield head
    yield from chunks


def _hidden(name: str) -> bool:
    return bool(_HIDDEN.search(name))


def _natural_order(name: str) -> str:
    """Puts chapter2 before chapter10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name)
