"""Metrics of one's own in a local file."""

import re

import jiwer
import pytest
from runs import ROOT, answers, close

LATENESS, WORD_ERRORS = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/metrics.md").read_text("utf-8"), re.DOTALL
)
TRUE = ["the cat sat on the mat", "yes", "a dog ran off"] * 10
HEARD = ["the cat sat on a mat", "yes it is", "a dog ran off"] * 10
PLUGIN = ("--plugin", "mine.py")
pytestmark = pytest.mark.usefixtures("own_kinds")


def test_the_documented_word_error_rate_is_gated_and_its_printed_command_works(project):
    project.write("mine.py", WORD_ERRORS)
    project.config("metrics: [word_errors, wer]\ndata: {private: false}")
    assert project.score(answers(TRUE, HEARD)).refused('unknown metric "word_errors"')
    project.rebase(answers(TRUE, TRUE), *PLUGIN)
    done = project.check(answers(TRUE, HEARD), *PLUGIN)
    own, built_in = (done.metric("d", name) for name in ("word_errors", "wer"))
    assert own["value"] == close(jiwer.wer(TRUE, HEARD)) and own["verdict"] == "regressed"
    assert own["delta_low"] == close(built_in["delta_low"])
    assert "--plugin mine.py" in project.check(answers(TRUE, HEARD), *PLUGIN, format="text").text


def test_ones_own_names_win_over_built_in_ones(project):
    project.write("mine.py", LATENESS.replace("lateness", "mape").replace("grace", "weight"))
    project.config("metrics: {mape: {weight: 1}}")
    assert project.score(answers([10, 10], [15, 9]), *PLUGIN).metric("d", "mape")["value"] == 2
    project.rebase(answers([10, 10], [15, 9]), *PLUGIN)
    project.config("metrics: {mape: {weight: 9}}")
    assert project.check(answers([10, 10], [15, 9]), *PLUGIN).code == 1


def test_the_form_for_ranks_is_exported(project):
    project.write(
        "mine.py",
        "import numpy, scorecard\n"
        "from scorecard import forms\n"
        "def fit(cell):\n"
        "    return forms.Fit(numpy.average(cell['x'], weights=cell['weight']), cell['x'])\n"
        "@scorecard.metric('lower')\n"
        "def size(rows: scorecard.Rows):\n"
        "    return forms.fitted(fit, {'x': rows.numbers('prediction')})\n",
    )
    project.config("metrics: {size: {}, plain: {kind: mean, column: prediction, better: lower}}")
    done = project.score(answers([0] * 50, range(50)), *PLUGIN)
    own, plain = (done.metric("d", name) for name in ("size", "plain"))
    assert own["value"] == 24.5 and own["low"] == pytest.approx(plain["low"], rel=0.01)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import scorecard\n1 / 0", "mine.py, line 2 cannot be loaded: ZeroDivisionError"),
        ("raise SystemExit(0)", "cannot be loaded"),
        ("def (", "SyntaxError"),
        ("x = 1", "registers no metric"),
    ],
)
def test_a_faulty_plugin_is_refused(project, source, words):
    project.write("mine.py", source)
    assert project.score(answers(TRUE, HEARD), *PLUGIN).refused(words)


def test_a_config_cannot_name_a_plugin(project):
    project.config("plugin: mine.py")
    assert project.score(answers(TRUE, HEARD)).refused('"plugin"')


def test_a_fault_in_a_formula_names_the_metric(project):
    project.write("mine.py", WORD_ERRORS.replace('totals["words"]', 'totals["wrds"]'))
    project.config("metrics: [word_errors]")
    assert project.score(answers(TRUE, HEARD), *PLUGIN).refused('"word_errors" failed', "wrds")
