"""Any text file as a plain UTF-8 file on disk, which can be read more than once."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scorecard.common.errors import InputError

_CHUNK = 1 << 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "cp1251", "cp932")


class TextFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.has_quotes = False
        telling = b""
        for chunk in self.chunks():
            self.has_quotes = self.has_quotes or b'"' in chunk
            if not telling and (not chunk.isascii() or b"\0" in chunk):
                telling = chunk
        if telling:
            self._recode(telling)

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK), b"")

    def _recode(self, sample: bytes) -> None:
        encoding = detect_encoding(sample)
        if encoding.startswith("utf-8"):
            return
        self._scratch = Scratch()
        copy = self._scratch.file()
        try:
            with (
                self.path.open(encoding=encoding, newline="") as original,
                copy.open("w", encoding="utf-8", newline="") as recoded,
            ):
                shutil.copyfileobj(original, recoded)
        except UnicodeError:
            raise InputError(f"{self.name} is not readable text. Save it as UTF-8.") from None
        self.path = copy


def detect_encoding(sample: bytes) -> str:
    import chardet

    # A sample from the middle of a file is cut at line ends, so that no character is halved.
    whole = sample[: sample.rfind(b"\n") + 1] if len(sample) == _CHUNK else sample
    found = chardet.detect(whole or sample, max_bytes=_CHUNK, include_encodings=_ENCODINGS)
    return (found["encoding"] or "utf-8").lower()


class Scratch:
    """Private temporary files, which are removed along with this object."""

    def file(self) -> Path:
        folder = tempfile.mkdtemp(prefix="scorecard-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder, "copy")
