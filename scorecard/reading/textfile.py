"""Any text file as a plain UTF-8 file on disk, which can be read more than once."""

import codecs
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scorecard.common.errors import InputError

_CHUNK = 1 << 20
# UTF-32 comes first, since its mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
# The detector uses the web's names. Python has narrower codecs under these two.
_PYTHON_NAMES = {"shift_jis": "cp932", "euc-kr": "cp949"}
_ADVICE = "Save it as UTF-8, or name its encoding in data.encoding."
_scratch_folders: set[Path] = set()


class TextFile:
    """`encoding` is for a file that is not UTF-8 and has no byte order mark."""

    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path, self.name = path, name
        self.has_quotes = False
        self.recoded_from: str | None = None
        if not self._is_utf8():
            self._recode(self._stated() or encoding or _detected(path))

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK), b"")

    def _is_utf8(self) -> bool:
        """The same pass looks for quotes."""
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            for chunk in self.chunks():
                self.has_quotes = self.has_quotes or b'"' in chunk
                if not chunk.isascii() or decoder.getstate()[0]:
                    decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeError:
            return False
        return b"\0" not in self._first_line()  # no header holds one, but UTF-16 is full of them

    def _first_line(self) -> bytes:
        with self.path.open("rb") as file:
            return file.readline(100)

    def _stated(self) -> str | None:
        start = self._first_line()
        return next(
            (name for name, mark in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None
        )

    def _recode(self, encoding: str) -> None:
        self._scratch = Scratch()
        copy, line = self._scratch.file(), 1
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            with copy.open("wb") as recoded:
                for chunk in self.chunks():
                    recoded.write(content := decoder.decode(chunk).encode())
                    line += content.count(b"\n")
                recoded.write(decoder.decode(b"", final=True).encode())
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise InputError(f"{self.name}, line {line}: not {encoding} text. {_ADVICE}") from None
        self.path, self.recoded_from = copy, encoding
        if not self._is_utf8():
            raise InputError(
                f"{self.name}, line 1: zero bytes, so this is not text, or is utf-16-le or "
                f"utf-16-be with no byte order mark. {_ADVICE}"
            )


def _detected(path: Path) -> str:
    import chardetng_py

    name = chardetng_py.detect(path.read_bytes()).lower()
    return _PYTHON_NAMES.get(name, name)


def refuse_unknown_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise InputError(
            f'data.encoding is "{name}", which is not a text encoding. Use a name that Python '
            "knows, such as windows-1250, cp932 or utf-16-le."
        ) from None


class Scratch:
    """Private temporary files, which are removed along with this object."""

    def file(self) -> Path:
        # Listed before it is made, so that a signal cannot come between the two.
        folder = Path(tempfile.gettempdir(), f"scorecard-{os.urandom(12).hex()}")
        _scratch_folders.add(folder)
        folder.mkdir(mode=0o700)
        weakref.finalize(self, _remove, folder)
        return folder / "copy"


def remove_all_scratch() -> None:
    """For a process that ends without running its finalizers."""
    for folder in list(_scratch_folders):
        _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _scratch_folders.discard(folder)
