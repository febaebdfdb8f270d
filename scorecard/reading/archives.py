"""Compressed files, within a limit on what they unpack to."""

import gzip
import io
import zipfile
import zlib
from compression.zstd import ZstdError, ZstdFile
from pathlib import Path
from typing import BinaryIO

from scorecard.common.errors import InputError

ALWAYS_UNPACKED = 256 << 20
MAX_RATIO = 200
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    ZstdError,
)


def _refuse_swollen(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_RATIO * packed):
        raise InputError(
            f"{name} unpacks to over {ALWAYS_UNPACKED >> 20} MB and over {MAX_RATIO} times its "
            "size. If that is right, unpack it first."
        )


def damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is damaged or cut off ({error}). Write it again.")


def gunzip(path: Path, name: str, target: BinaryIO) -> None:
    try:
        with path.open("rb") as packed, gzip.open(packed) as file:
            while chunk := file.read(1 << 20):
                target.write(chunk)
                _refuse_swollen(name, target.tell(), packed.tell())
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise damaged(name, error) from None


class Archive:
    """A ZIP file, whose members may use Zstandard, as Inspect's do."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        try:
            self._zip = zipfile.ZipFile(file)
        except DAMAGE as error:
            raise damaged(name, error) from None
        self.members = {member.filename: member for member in self._zip.infolist()}
        _refuse_swollen(
            name, sum(member.file_size for member in self.members.values()), file.seek(0, 2)
        )

    def read(self, name: str) -> bytes:
        member = self.members[name]
        try:
            try:
                return self._zip.read(member)
            except zipfile.BadZipFile:
                if member.compress_type != zipfile.ZIP_ZSTANDARD:
                    raise
                return self._all_frames(member)
        except DAMAGE as error:
            raise damaged(self.name, error) from None

    def _all_frames(self, member: zipfile.ZipInfo) -> bytes:
        """Inspect starts a new frame every 200 MiB, and `zipfile` stops after the first."""
        # The local header ends with the lengths of two fields that stand before the data.
        self.file.seek(member.header_offset + 26)
        self.file.seek(sum(int.from_bytes(self.file.read(2), "little") for _ in range(2)), 1)
        with ZstdFile(io.BytesIO(self.file.read(member.compress_size))) as frames:
            content = frames.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"the checksum of {member.filename} is wrong")
        return content
