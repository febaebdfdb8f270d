"""OpenSSH's file signatures (SSHSIG), as `ssh-keygen -Y` makes and checks them."""

import base64
import hashlib
import struct

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

NAMESPACE = "scorecard-ledger-v1"
_MAGIC = b"SSHSIG"
_PREAMBLE = _MAGIC + struct.pack(">I", 1)
_ED25519 = b"ssh-ed25519"
_KINDS = ("ssh-ed25519", "ssh-rsa", *(f"ecdsa-sha2-nistp{bits}" for bits in (256, 384, 521)))


def sign(message: bytes, key: Ed25519PrivateKey) -> bytes:
    signature = _pack(_ED25519, key.sign(_signed_data(message, b"sha256")))
    public = _pack(_ED25519, key.public_key().public_bytes_raw())
    return _armour(_PREAMBLE + _pack(public, NAMESPACE.encode(), b"", b"sha256", signature))


def verify(message: bytes, armoured: bytes) -> str:
    """Returns the signer's public key as `TYPE BASE64`. Raises ValueError."""
    blob = base64.b64decode(b"".join(armoured.splitlines()[1:-1]))
    # Only one spelling is taken, so that no byte of a signature file can change unnoticed.
    if _armour(blob) != armoured or not blob.startswith(_PREAMBLE):
        raise ValueError("it is not an SSH signature")
    public, namespace, reserved, hash_name, signature = unpack(blob[len(_PREAMBLE) :])
    if namespace != NAMESPACE.encode() or reserved or hash_name not in (b"sha256", b"sha512"):
        raise ValueError(f"it is not made for the namespace {NAMESPACE}")
    try:
        _check(public, signature, _signed_data(message, hash_name))
    except InvalidSignature:
        raise ValueError("it does not match the entry") from None
    return public_line(public)


def public_line(public: bytes) -> str:
    return f"{unpack(public)[0].decode()} {base64.b64encode(public).decode()}"


def _check(public: bytes, signature: bytes, data: bytes) -> None:
    (kind, *numbers), (algorithm, raw) = unpack(public), unpack(signature)
    if kind == algorithm == _ED25519 and len(numbers) == 1:
        Ed25519PublicKey.from_public_bytes(numbers[0]).verify(raw, data)
        return

    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

    key = load_public(public_line(public))
    if isinstance(key, rsa.RSAPublicKey) and algorithm in (b"rsa-sha2-256", b"rsa-sha2-512"):
        hashing = hashes.SHA256() if algorithm.endswith(b"256") else hashes.SHA512()
        key.verify(raw, data, padding.PKCS1v15(), hashing)
    elif isinstance(key, ec.EllipticCurvePublicKey) and algorithm == kind:
        by_size = {256: hashes.SHA256(), 384: hashes.SHA384(), 521: hashes.SHA512()}
        r, s = map(int.from_bytes, unpack(raw))
        key.verify(utils.encode_dss_signature(r, s), data, ec.ECDSA(by_size[key.key_size]))
    else:
        raise ValueError("its algorithm does not fit its key")


def load_public(line: str) -> object:
    """Raises ValueError unless the key is of a kind whose signatures can be checked here."""
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    kind = line.partition(" ")[0]
    if kind not in _KINDS:
        raise ValueError("it is not an Ed25519, ECDSA or RSA key")
    key = load_ssh_public_key(line.encode())
    if kind == "ssh-rsa" and getattr(key, "key_size", 0) < 2048:
        raise ValueError("an RSA key needs 2,048 bits or more")
    return key


def _signed_data(message: bytes, hash_name: bytes) -> bytes:
    digest = hashlib.new(hash_name.decode(), message).digest()
    return _MAGIC + _pack(NAMESPACE.encode(), b"", hash_name, digest)


def _pack(*strings: bytes) -> bytes:
    return b"".join(struct.pack(">I", len(string)) + string for string in strings)


def unpack(blob: bytes) -> list[bytes]:
    strings = []
    while blob:
        end = 4 + int.from_bytes(blob[:4])
        if end > len(blob):
            raise ValueError("it is cut short")
        strings.append(blob[4:end])
        blob = blob[end:]
    return strings


def _armour(blob: bytes) -> bytes:
    text = base64.b64encode(blob)
    lines = [text[at : at + 70] for at in range(0, len(text), 70)]
    return b"\n".join([b"-----BEGIN SSH SIGNATURE-----", *lines, b"-----END SSH SIGNATURE-----\n"])
