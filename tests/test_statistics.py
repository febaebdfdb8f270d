"""Intervals and tests against SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import answers, cell, numbers
from scipy import stats
from sklearn.metrics import f1_score

import scorecard
from scorecard.stats import distributions

MEAN = {"kind": "mean", "column": "x", "better": "higher"}


def checked(new, old=None, metric=None, **config):
    config["metrics"] = {"m": metric or {"kind": "accuracy"}}
    result = scorecard.check(pd.DataFrame(new), against=pd.DataFrame(old or new), config=config)
    return result.to_dict()["cells"][0]["metrics"]["m"]


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_mcnemar_is_the_exact_binomial_tail(lost, gained):
    expected = stats.binom.sf(lost - 1, lost + gained, 0.5)
    assert distributions.mcnemar(lost, gained) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_students_point():
    degrees = np.array([*range(1, 60), 1000.0])
    assert distributions.t_point(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-4)


@pytest.mark.parametrize(("right", "items"), [(6, 6), (600, 600), (0, 9), (60, 100), (9000, 12000)])
def test_a_share_has_wilsons_interval(right, items):
    found = checked(cell("d", right, items))
    expected = stats.binomtest(right, items).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected), abs=1e-9)
    assert found["delta_low"] < 0 < found["delta_high"]


@pytest.mark.parametrize("errors", [1, 2, 3])
def test_near_a_perfect_score_the_bound_is_exact(errors):
    found = checked(cell("d", 200 - errors, 200))
    assert 1 - found["high"] == pytest.approx(stats.beta.ppf(0.05, errors, 201 - errors), rel=0.01)


def test_a_mean_has_students_interval_and_a_paired_test():
    rng = np.random.default_rng(1)
    old = rng.normal(0, 1, 14)
    new = old + rng.normal(-0.2, 0.4, 14)
    found = checked(numbers(new), numbers(old), MEAN)
    alone, paired = stats.ttest_1samp(new, 0), stats.ttest_rel(new, old)
    assert (found["low"], found["high"]) == pytest.approx(
        tuple(alone.confidence_interval()), rel=1e-4
    )
    span = found["delta_low"], found["delta_high"]
    assert span == pytest.approx(tuple(paired.confidence_interval()), rel=1e-3)
    assert found["z"] == pytest.approx(-paired.statistic * (14 / 13) ** 0.5)
    exact = stats.permutation_test(
        (new - old,), np.mean, permutation_type="samples", alternative="less", n_resamples=np.inf
    )
    assert found["p"] == pytest.approx(exact.pvalue, abs=3 * (exact.pvalue / 2000) ** 0.5)


def test_a_constant_score_has_no_interval_rather_than_an_empty_one():
    found = checked(numbers([0.1] * 30), metric=MEAN)
    assert (found["low"], found["delta_low"], found["verdict"]) == (None, None, "pass")
    assert "nothing varies" in found["note"]


def test_macro_f1_agrees_with_a_brute_force_bootstrap_and_permutation():
    rng = np.random.default_rng(2)
    label = rng.choice(3, 600, p=[0.6, 0.3, 0.1])
    old = np.where(rng.random(600) < 0.75, label, rng.integers(3, size=600))
    new = np.where(
        rng.random(600) < 0.85, old, np.where(rng.random(600) < 0.7, label, (label + 1) % 3)
    )
    found = checked(answers(label, new), answers(label, old), {"kind": "macro_f1"})

    def macro(truth, answer):
        tp = np.bincount(truth[truth == answer], minlength=3)
        return np.mean(
            2 * tp / (np.bincount(truth, minlength=3) + np.bincount(answer, minlength=3))
        )

    assert macro(label, new) == pytest.approx(f1_score(label, new, average="macro"))
    draws = rng.integers(600, size=(3000, 600))
    values = np.array([[macro(label[d], run[d]) for run in (old, new)] for d in draws])
    for (low, high), sample in (
        (("low", "high"), values[:, 1]),
        (("delta_low", "delta_high"), np.diff(values)),
    ):
        assert (found[low], found[high]) == pytest.approx(
            np.quantile(sample, [0.025, 0.975]), abs=0.008
        )
    swaps = rng.random((3000, 600)) < 0.5
    null = [
        macro(label, np.where(s, old, new)) - macro(label, np.where(s, new, old)) for s in swaps
    ]
    assert found["p"] == pytest.approx(np.mean(np.array(null) <= found["delta"]), abs=0.03)


def test_lower_is_better_turns_lost_and_gained_around():
    found = checked(answers("00001", "11101"), answers("00001", "00011"), {"kind": "fpr"})
    assert (found["lost"], found["gained"], found["verdict"]) == (3, 1, "regressed")
    assert found["p"] == 5 / 16
