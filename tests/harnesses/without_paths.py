"""Takes the names of this machine and its folders out of the logs under a folder."""

import re
import socket
import sys
import zipfile
from pathlib import Path

import zipfile_zstd  # noqa: F401  (teaches zipfile the compression that Inspect uses)

folder, *local = sys.argv[1:]
LOCAL = re.compile(
    "|".join(map(re.escape, sorted([*local, sys.base_prefix], reverse=True))).encode()
)


def cleaned(content):
    host = f'hostname="{socket.gethostname()}"'.encode()
    return LOCAL.sub(b".", content).replace(host, b'hostname="host"')


for path in filter(Path.is_file, Path(folder).rglob("*")):
    if path.suffix != ".eval":
        path.write_bytes(cleaned(path.read_bytes()))
        continue
    with zipfile.ZipFile(path) as archive:
        members = [(member, archive.read(member)) for member in archive.infolist()]
    if any(cleaned(content) != content for _, content in members):
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members:
                archive.writestr(member, cleaned(content))
