"""A toy suite for pytest. The first $RIGHT sums are right, and sum $FLAKY fails once."""

import os
from pathlib import Path

import pytest

RIGHT, FLAKY = int(os.environ["RIGHT"]), int(os.environ.get("FLAKY", -1))


@pytest.mark.parametrize("n", range(4))
def test_sum(n, tmp_path_factory, record_property):
    record_property("topic", "odd" if n % 2 else "even")
    tried = Path(tmp_path_factory.getbasetemp(), "tried")
    if n == FLAKY and not tried.exists():
        tried.touch()
        pytest.fail("not this time")
    assert n < RIGHT


class TestOthers:
    @pytest.fixture
    def untidy(self):
        yield
        assert RIGHT

    def test_parts(self, subtests):
        for n in range(3):
            with subtests.test(n=n):
                assert n < RIGHT

    def test_teardown(self, untidy):
        assert RIGHT

    @pytest.mark.skip
    def test_later(self):
        assert RIGHT
