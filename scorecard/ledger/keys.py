"""Signing keys: finding one, making one, and signing with it."""

import base64
import contextlib
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scorecard.common import progress
from scorecard.common.errors import InputError
from scorecard.ledger import git, sshsig

KEY_VARIABLE = "SCORECARD_SIGNING_KEY"
_SSH_KEYGEN = "ssh-keygen"
_PUBLIC_KEY = re.compile(r"(ssh|ecdsa|sk)-\S+ ")


def default_path() -> Path:
    return Path.home() / ".ssh" / "scorecard_ed25519"


class Signer(NamedTuple):
    public: str  # TYPE BASE64
    sign: Callable[[bytes], bytes]
    name: str | None = None  # for the first entry; later ones take it from the list of signers


def find_signer(
    path: str | os.PathLike[str] | None, folder: Path, listed: Collection[str] = ()
) -> Signer:
    """`path`, else the variable, else git's SSH signing key, else the one from `keys new`.

    git's key gives way to that one if it is of no use here, or is not among the `listed` keys.
    """
    if path is not None:
        return _from_file(path)
    if text := os.environ.get(KEY_VARIABLE, "").strip():
        return _load(text, KEY_VARIABLE)
    has_own = default_path().exists()
    try:
        signer = _of_git(folder)
    except InputError:
        if not has_own:
            raise
        signer = None
    if signer and (signer.public in listed or not (listed and has_own)):
        return signer
    if not has_own:
        raise InputError(
            "No signing key. Make one with `scorecard keys new`, pass --key PATH, or set "
            f"{KEY_VARIABLE} to a key's text."
        )
    return _from_file(default_path())


def _of_git(folder: Path) -> Signer | None:
    key = git.setting(folder, "user.signingkey")
    if not key or git.setting(folder, "gpg.format") != "ssh":
        return None
    program = git.line(folder, "config", "--type=path", "--get", "gpg.ssh.program") or _SSH_KEYGEN
    if key.startswith("key::") or _PUBLIC_KEY.match(key):  # a public key whose agent signs
        return _load(key.removeprefix("key::"), "git's user.signingkey", program=program)
    return _from_file(key, program)


def _from_file(path: str | os.PathLike[str], program: str = _SSH_KEYGEN) -> Signer:
    if "PRIVATE KEY" in str(path):
        raise InputError(f"--key takes a path. Put a key's text in {KEY_VARIABLE}.")
    file = Path(path).expanduser()
    return _load(_read(file), str(file), file, program)


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise InputError(
            f"The key {file} cannot be read: {error.strerror}. Fix the path."
        ) from None


def _load(text: str, origin: str, file: Path | None = None, program: str = _SSH_KEYGEN) -> Signer:
    """A plain Ed25519 key signs here. Other kinds, passphrases and agents go through `program`."""
    text = text.replace("\r\n", "\n") + "\n"
    with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_ssh_private_key(text.encode(), None)
        if isinstance(key, Ed25519PrivateKey):
            return _ed25519(key)

    public = ""

    def ssh_keygen(*arguments: str, message: bytes = b"") -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            copy, signed = Path(folder, "key"), Path(folder, "entry")
            if file is None:
                copy.touch(0o600)
                copy.write_text(text, newline="\n")
                copy.with_suffix(".pub").write_text(public)  # a PEM key does not hold it
            signed.write_bytes(message)
            command = [
                program if message else _SSH_KEYGEN,  # its stand-ins only sign
                *arguments,
                "-f",
                str(file or copy),
                *[str(signed)] * bool(message),
            ]
            progress.end()  # ssh-keygen may ask for a passphrase
            try:
                done = subprocess.run(command, capture_output=True)
            except FileNotFoundError:
                advice = "Install OpenSSH" if command[0] == _SSH_KEYGEN else "Mend gpg.ssh.program"
                raise InputError(f"{origin} needs {command[0]}. {advice}.") from None
            if done.returncode:
                raise InputError(
                    f"{command[0]} cannot use {origin} ({done.stderr.decode(errors='replace').strip()}). "
                    "Check the passphrase, or load the key with ssh-add."
                )
            return Path(f"{signed}.sig").read_bytes() if message else done.stdout

    if "OPENSSH PRIVATE KEY" in text:
        public = _public_half(text, origin)
    else:
        public = ssh_keygen("-y").decode() if "PRIVATE KEY" in text else text
    return Signer(
        _public_key(public, origin)[0],
        lambda message: ssh_keygen("-Y", "sign", "-n", sshsig.NAMESPACE, message=message),
    )


def _public_half(private: str, origin: str) -> str:
    """OpenSSH keeps it in the clear, after three strings and a count, so no passphrase is needed."""
    try:
        blob = base64.b64decode("".join(private.strip().splitlines()[1:-1]))
        at = len(b"openssh-key-v1\0")
        for _ in range(3):
            at += 4 + int.from_bytes(blob[at : at + 4])
        return sshsig.public_line(sshsig.unpack(blob[at + 4 :])[0])
    except ValueError, IndexError:
        raise InputError(
            f"{origin} is a damaged key. Copy it again, with its line breaks."
        ) from None


def _ed25519(key: Ed25519PrivateKey) -> Signer:
    encoding, form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    public = key.public_key().public_bytes(encoding, form).decode()
    return Signer(public, lambda message: sshsig.sign(message, key))


def read_public_key(given: str) -> tuple[str, str]:
    """`TYPE BASE64` and the comment, from a .pub file or from its text."""
    is_text = "PRIVATE KEY" in given or _PUBLIC_KEY.match(given)
    text = given if is_text else _read(Path(given).expanduser())
    if "PRIVATE KEY" in text:
        raise InputError("That is a private key, which stays with its owner. Give the .pub file.")
    return _public_key(text, "The key" if is_text else given)


def _public_key(text: str, origin: str) -> tuple[str, str]:
    fields = text.strip().partition("\n")[0].split(maxsplit=2)
    try:
        sshsig.load_public(" ".join(fields[:2]))
    except ValueError as error:
        raise InputError(
            f"{origin} cannot be used: {error}. `scorecard keys new` makes one."
        ) from None
    return sshsig.public_line(base64.b64decode(fields[1])), "".join(fields[2:]).strip()


def new_key(path: Path, name: str) -> Signer:
    """Writes the private key, readable by its owner alone, and `.pub` beside it."""
    public_path = Path(f"{path}.pub")
    if path.exists() or public_path.exists():
        raise InputError(f"{path} is already there, and is kept. Use it, or name another path.")
    if git.would_track(path):
        raise InputError(
            f"{path} is in a git checkout, where a key could be committed. Name a path outside."
        )
    key = Ed25519PrivateKey.generate()
    signer = _ed25519(key)
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600, exist_ok=False)
    path.write_bytes(private)
    public_path.write_text(f"{signer.public} {name}\n", "utf-8")
    return signer


def own_name(folder: Path) -> str:
    return principal(git.setting(folder, "user.email") or "maintainer")


def principal(name: str) -> str:
    """A name that an allowed_signers line takes literally."""
    return re.sub(r"[^\w@.+-]+", "-", name.strip(), flags=re.ASCII).strip("-") or "maintainer"


def fingerprint(public: str) -> str:
    digest = hashlib.sha256(base64.b64decode(public.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")
