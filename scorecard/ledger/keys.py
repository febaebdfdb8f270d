"""Signing keys: finding one, making one, and signing with it."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scorecard import git
from scorecard.errors import InputError
from scorecard.ledger import sshsig

KEY_VARIABLE = "SCORECARD_SIGNING_KEY"


def default_path() -> Path:
    return Path.home() / ".ssh" / "scorecard_ed25519"


@dataclass
class Signer:
    key: Ed25519PrivateKey
    name: str | None = None  # for the first entry; later ones take it from the list of signers

    @property
    def public(self) -> str:
        encoding, form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
        return self.key.public_key().public_bytes(encoding, form).decode()

    def sign(self, message: bytes) -> bytes:
        return sshsig.sign(message, self.key)


def find_signer(path: str | os.PathLike[str] | None, folder: Path) -> Signer:
    """`path`, else the variable, else git's SSH signing key, else the one from `keys new`."""
    if path is None and (text := os.environ.get(KEY_VARIABLE, "").strip()):
        return _load(text.encode() + b"\n", KEY_VARIABLE)
    if path is None and git.setting(folder, "gpg.format") == "ssh":
        path = git.setting(folder, "user.signingkey")
    if path is None and not default_path().exists():
        raise InputError(
            f"No signing key. Make one with `scorecard keys new`, pass --key PATH, or set "
            f"{KEY_VARIABLE} to a key's text."
        )
    if "PRIVATE KEY" in str(path):
        raise InputError(f"--key takes a path. Put a key's text in {KEY_VARIABLE}.")
    file = Path(path or default_path()).expanduser()
    try:
        return _load(file.read_bytes(), str(file))
    except OSError as error:
        raise InputError(
            f"The key {file} cannot be read: {error.strerror}. Fix the path."
        ) from None


def _load(content: bytes, origin: str) -> Signer:
    try:
        key = serialization.load_ssh_private_key(content, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(f"{origin} is not an Ed25519 private key. `scorecard keys new` makes one.")
    return Signer(key)


def new_key(path: Path, name: str) -> Signer:
    """Writes the private key, readable by its owner alone, and `.pub` beside it."""
    public_path = Path(f"{path}.pub")
    if path.exists() or public_path.exists():
        raise InputError(f"{path} is already there, and is kept. Use it, or name another path.")
    if git.would_track(path):
        raise InputError(
            f"{path} is in a git checkout, where a key could be committed. Name a path outside."
        )
    signer = Signer(Ed25519PrivateKey.generate())
    private = signer.key.private_bytes(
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
    import hashlib

    digest = hashlib.sha256(base64.b64decode(public.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")
