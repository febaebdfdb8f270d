"""pytest cuts the message of `assert result.passed, result` to one short line. This adds the whole report."""

import sys
import traceback
from collections.abc import Generator

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None]:
    try:
        return (yield)
    except AssertionError as error:
        # Every test run loads this module, and only those that made a result should wait for NumPy.
        if results := sys.modules.get("scorecard.api.results"):
            frame = list(traceback.walk_tb(error.__traceback__))[-1][0]
            found = [each for each in frame.f_locals.values() if isinstance(each, results.Verdicts)]
            for report in dict.fromkeys(map(repr, found)):
                if report.partition("\n")[0][:40] in str(error):
                    error.add_note(f"\n{report}")
        raise
