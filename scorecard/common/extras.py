"""Libraries that only some metrics need."""

from importlib import import_module
from types import ModuleType

from scorecard.common.errors import InputError

_EXTRAS = {"rapidfuzz": "speech", "hotcoco": "vision"}


class MissingExtraError(InputError):
    def __init__(self, package: str) -> None:
        self.package = package
        super().__init__(
            f"A metric in the config needs the library {package}, from scorecard's extra "
            f'"{_EXTRAS[package]}". Install it:',
            [f"pip install {package}"],
        )


def library(name: str) -> ModuleType:
    package = name.partition(".")[0]
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise MissingExtraError(package) from None
