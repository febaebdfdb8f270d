"""`rebase --meta`: what a signer records of where a run came from."""

from collections.abc import Iterable, Mapping

from scorecard.common.errors import InputError, shorten

_MOST_KEYS, _LONGEST = 50, 1000
Given = Mapping[str, object] | Iterable[str]  # the latter as KEY=VALUE


def parse(given: Given) -> dict[str, str]:
    if isinstance(given, Mapping):
        pairs = [(str(key), "" if value is None else str(value)) for key, value in given.items()]
    else:
        pairs = [
            text.partition("=")[::2] for text in ([given] if isinstance(given, str) else given)
        ]
    meta: dict[str, str] = {}
    for key, value in ((key.strip(), value.strip()) for key, value in pairs):
        if not (key and value):  # most likely a shell variable that is not set
            shown = shorten(f"{key}={value}")
            raise InputError(
                f'--meta takes KEY=VALUE, and "{shown}" lacks one of the two. Give both.'
            )
        if key in meta:
            raise InputError(f'--meta has the key "{shorten(key)}" twice. Keep one.')
        if len(key) + len(value) > _LONGEST or len(meta) == _MOST_KEYS:
            raise InputError(
                f"--meta takes up to {_MOST_KEYS} keys, each of {_LONGEST:,} characters with its value. "
                f'In place of "{shorten(key)}", record a link or a hash.'
            )
        meta[key] = value
    return meta
