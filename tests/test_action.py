"""The Action's real steps, in a shallow checkout of a pull request's merge commit."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from github import Job, run_step, step_outputs
from runs import BASELINE, CANDIDATE, HOSTILE, ROOT, cell, needs_posix
from servers import Server

pytestmark = needs_posix
TOOLS = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def runner_temp(tmp_path_factory):
    temp = tmp_path_factory.mktemp("runner")
    done = run_step("Install scorecard", temp, temp, {"PATH": TOOLS})
    assert done.returncode == 0, done.stdout
    return temp


@pytest.fixture
def api():
    with Server() as server:
        yield server


@pytest.fixture
def pull_request(branch, api, runner_temp):
    def run(rows, event="pull_request", checkout="merge", reachable=True, **inputs):
        branch.commit()
        first = branch.git("rev-list", "--max-parents=0", "main")
        base, head = branch.git("rev-parse", "main", "feature").split()
        branch.git("switch", "--force-create", "merge", "main")
        branch.git("merge", "--no-ff", "--no-edit", "feature")
        branch.git("switch", "feature")
        job = Path(tempfile.mkdtemp(dir=branch.folder.parent))
        workspace = job / "workspace"
        branch.git("clone", "--depth=1", "--branch", checkout, branch.folder.as_uri(), workspace)
        if not reachable:
            branch.git("remote", "set-url", "origin", job / "nowhere", folder=workspace)
        shutil.move(branch.write("new.csv", rows), workspace)
        # As on GitHub, the event's base may be older than the merge commit's.
        request = {"number": 7, "base": {"ref": "main", "sha": first}, "head": {"sha": head}}
        queue = {"base_ref": "refs/heads/main", "base_sha": base}
        (job / "event").write_text(
            json.dumps({event: queue if event == "merge_group" else request})
        )
        (workspace / "json.py").write_text("raise SystemExit(0)")
        variables = {"EVENT_NAME": event, "REPOSITORY": "team/model", "API_URL": api.url}
        variables |= {
            "EVENT_PATH": job / "event",
            "STEP_SUMMARY": job / "summary",
            "OUTPUT": job / "out",
        }
        variables = {f"GITHUB_{key}": str(value) for key, value in variables.items()}
        variables |= {"no_proxy": "127.0.0.1", "PYTHONPATH": str(workspace), "PATH": TOOLS}
        done = run_step(
            "Check", workspace, runner_temp, variables, {"predictions": "new.csv"} | inputs
        )
        outputs = step_outputs((job / "out").read_text())
        return Job(done.returncode, done.stdout, (job / "summary").read_text(), outputs)

    return run


def commands(job):
    return [line for line in job.log.splitlines() if line.lstrip().startswith("::")]


def test_blocked_then_clean_then_accepted_in_one_comment(branch, api, pull_request):
    for _ in range(150):
        api.add("Looks good", {"login": "reader", "type": "User"})
    job = pull_request(CANDIDATE)
    assert (job.code, job.outputs["passed"], job.outputs["blocking"]) == (
        1,
        "false",
        '["legal/default"]',
    )
    assert "❌ Blocked by 1 of 2 cells" in job.summary and job.summary in api.comments[150]["body"]
    assert commands(job) == [
        "::error title=legal/default%3A regressed,file=thresholds.yaml,line=2::"
        "accuracy 0.900 → 0.600: worse by 0.3, past its limit of 0.05"
    ]
    report = json.loads(Path(job.outputs["report"], "report.json").read_text())
    assert report["digest"] == job.outputs["digest"]

    job = pull_request(BASELINE)
    assert (job.code, job.outputs["passed"], commands(job)) == (0, "true", [])

    branch.rebase(CANDIDATE, "--accept", "legal", "--reason", "Retail matters more")
    job = pull_request(CANDIDATE)
    assert job.code == 0 and len(api.comments) == 151
    for text in (job.summary, api.comments[150]["body"]):
        assert "by tester@example.com at" in text and "Retail matters more" in text
        assert "accepted legal/default accuracy 0.900 → 0.600" in text


@pytest.mark.parametrize("fault", [403, 422, "time-out"])
def test_when_the_api_fails_only_the_comment_is_lost(api, pull_request, fault):
    api.fault = fault
    for rows, code in [(CANDIDATE, 1), (BASELINE, 0)][: 1 if fault == "time-out" else 2]:
        job = pull_request(rows)
        assert (job.code, api.comments) == (code, [])
        assert "0.720" in job.summary and "comment was not posted" in commands(job)[-1]


def test_each_gate_has_its_own_comment_and_a_strangers_is_left_alone(api, pull_request):
    pull_request(BASELINE, name="small")
    api.comments[0]["user"] = {"login": "stranger", "type": "User"}
    for name in ("small", "large", "small"):
        pull_request(CANDIDATE, name=name)
    assert ["Blocked" in comment["body"] for comment in api.comments] == [False, True, True]


@pytest.mark.parametrize(
    "how", [{}, {"event": "merge_group"}, {"checkout": "feature"}], ids=["merge", "queue", "head"]
)
def test_the_base_is_found_by_itself(branch, pull_request, how):
    shutil.rmtree(branch.ledger)
    branch.rebase(CANDIDATE)
    job = pull_request(CANDIDATE, **how)
    assert (job.code, job.outputs["exit-code"]) == (3, "3") and "Not checked" in job.summary


def test_the_merge_result_meets_the_entry_that_main_gained(branch, pull_request):
    branch.git("switch", "main")
    branch.rebase(cell("retail", 630, 900) + cell("legal", 100, 100))
    branch.commit()
    branch.git("switch", "feature")
    job = pull_request(BASELINE)
    assert job.code == 1 and "entry 2, signed 20" in job.summary
    assert "moves the baseline" not in job.summary


def test_a_base_that_cannot_be_fetched_replaces_a_green_comment(api, pull_request):
    pull_request(BASELINE)
    job = pull_request(BASELINE, reachable=False)
    assert job.code == 3 and "fetch-depth" in api.comments[0]["body"]


def test_reruns_one_to_a_line(branch, pull_request):
    branch.write("again.csv", BASELINE)
    job = pull_request(CANDIDATE, predictions="new.csv\nagain.csv\n")
    assert job.code == 1 and "0.900 → 0.750" in job.summary


def test_advisory_mode_and_only(pull_request):
    job = pull_request(CANDIDATE, advisory="true", only="legal")
    assert (job.code, job.outputs["passed"]) == (0, "false")
    assert "Advisory" in job.summary and commands(job)[0].startswith("::warning ")
    assert pull_request(CANDIDATE, only="retail").code == 2


def test_a_long_report_with_hostile_names_is_cut_worst_first(branch, api, pull_request):
    def run(worst):
        names = [f"{HOSTILE} {'é' * 200} {number}" for number in range(1500)]
        return [
            row for n, name in enumerate(names) for row in cell(name, worst if n == 999 else 3, 4)
        ]

    perfect = [row | {"correct": 1} for row in run(4)]
    branch.rebase(perfect, "--accept", "*")
    job = pull_request(run(0))
    (comment,) = api.comments
    assert len(job.summary.encode()) <= 2**20 and "##[" not in job.log
    for text in (job.summary, comment["body"]):
        assert "cut to fit" in text and " 999`" in text.split("\n| ")[3].replace(" ``", "`")
    assert [line[:8] for line in commands(job)] == ["::error "] * 10
    assert "1,491 more cells" in commands(job)[-1]


def test_scipy_is_installed_when_a_check_needs_it(branch, pull_request, runner_temp):
    box = [0, 0, 10, 10]
    rows = [
        {
            "id": 1,
            "domain": "d",
            "label": json.dumps([box] * 2),
            "prediction": json.dumps([box] * 2),
        }
    ]
    branch.config("metrics: [detection_fbeta]\ndata: {private: false}")
    branch.rebase(rows, "--accept", "*")
    assert not list(runner_temp.glob("scorecard/**/site-packages/scipy"))
    assert pull_request(rows).code == 0
    assert list(runner_temp.glob("scorecard/**/site-packages/scipy"))


def test_a_plugin_file_and_an_extra(branch, pull_request, runner_temp, own_kinds):
    source = "import scorecard\n@scorecard.metric('higher')\ndef size(rows):\n"
    branch.write("mine.py", source + "    return list(map(len, rows.strings('prediction')))\n")
    branch.config("metrics: [size, wer]\ndata: {private: false}")
    rows = [{"id": 1, "domain": "d", "label": "a b c", "prediction": "a b d"}]
    branch.rebase(rows, "--accept", "*", "--plugin", "mine.py")
    assert pull_request(rows, plugins="mine.py").code == 0
    assert list(runner_temp.glob("scorecard/**/site-packages/rapidfuzz"))


@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline", "."]])
def test_the_workflows_are_clean(project, linter):
    if not (program := shutil.which(linter[0], path=TOOLS)):
        pytest.skip(f"needs {linter[0]}")
    project.git("init")
    shutil.copytree(ROOT / ".github", ".github")
    shutil.copy(ROOT / "action.yml", ".")
    action = f"--action=team/scorecard@{'a' * 40}"
    assert "CODEOWNERS" in project.run("init", action, "--signing").out
    project.run("init", action, "--config", "eval/qa.yaml", "--run", "make install\nmake eval")
    assert {"scorecard.yml", "scorecard-eval-qa.yml"} < set(os.listdir(".github/workflows"))  # noqa: PTH208
    done = subprocess.run([program, *linter[1:]], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
