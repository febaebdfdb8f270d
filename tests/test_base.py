"""`--base`: what a branch cannot do to the ledger."""

import json
import shlex
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from runs import BASELINE, CANDIDATE, LIMIT, cell

from scorecard.ledger import keys, sshsig

BASE = ("--base", "main")
BETTER = cell("retail", 630, 900) + cell("legal", 100, 100)


def on_main(project, change):
    project.commit()
    project.git("switch", "main")
    change()
    project.commit()
    project.git("switch", "feature")


def test_an_untouched_ledger_passes(branch):
    done = branch.check(BASELINE, *BASE)
    assert (done.code, done.json["base"]["new_entries"]) == (0, [])
    assert "same as on main" in branch.run("verify", *BASE).text


def test_a_branch_that_is_behind_meets_the_latest_entry(branch):
    on_main(branch, lambda: branch.rebase(BETTER))
    assert branch.check(BASELINE).code == 0
    behind = branch.check(BASELINE, *BASE, format="text")
    assert behind.code == 1 and "only behind" in behind.text and "10 lost" in behind.text
    branch.git("merge", "--no-edit", "main")
    merged = branch.check(BASELINE, *BASE, format="text")
    assert merged.code == 1 and "entry 2, under a day old" in merged.text


def test_a_branch_that_is_behind_gets_the_config_that_a_merge_would_bring(branch):
    def loosen():
        branch.config("thresholds: [{max_drop: 0.5}]")
        branch.rebase(BASELINE)

    on_main(branch, loosen)
    assert branch.check(CANDIDATE, *BASE).code == 0


def own_key(project):
    project.run("keys", "new", "../own")
    return project.folder.parent / "own"


def forge_an_entry(project):
    """A well-formed second entry that lists a new key, signed by that key."""
    signer = keys.find_signer(own_key(project), project.folder)
    project.rebase(CANDIDATE, "--accept", "*")
    path = project.ledger / "000002.entry"
    listed = json.loads(path.read_text())["signers"][0].split(" ", 1)[1]
    path.write_text(path.read_text().replace(listed, signer.public))
    path.with_suffix(".entry.sig").write_bytes(signer.sign(path.read_bytes()))


def start_anew(project):
    shutil.rmtree(project.ledger)
    project.rebase(CANDIDATE, key=own_key(project))


def link_to_a_new_ledger(project):
    shutil.rmtree(project.ledger)
    project.rebase(CANDIDATE, "--ledger", "elsewhere", key=own_key(project))
    project.ledger.symlink_to("elsewhere")


def nest_a_repository(project):
    start_anew(project)
    project.git("init", folder=project.ledger)
    project.git("commit", "--allow-empty", "-m", "x", folder=project.ledger)


@pytest.mark.parametrize(
    ("trick", "code"),
    [
        (lambda p: p.config("thresholds: [{max_drop: 0.5}]"), 1),
        (lambda p: p.config("thresholds: []"), 1),
        (lambda p: (p.folder / "thresholds.yaml").unlink(), 1),
        (lambda p: p.config("metrics: {m: {kind: mean, column: correct, better: lower}}"), 1),
        (lambda p: p.run("keys", "add", f"{own_key(p)}.pub", "--name", "me", "--key", "../own"), 1),
        (forge_an_entry, 3),
        (start_anew, 3),
        (link_to_a_new_ledger, 3),
        (nest_a_repository, 3),
        (lambda p: shutil.rmtree(p.ledger), 3),
    ],
)
def test_a_branch_cannot_talk_its_way_past(branch, trick, code):
    trick(branch)
    assert branch.check(CANDIDATE, *BASE).code == code


def test_a_moved_ledger_is_still_held_to_the_base(branch):
    branch.ledger.rename("moved")
    assert branch.check(CANDIDATE, *BASE, "--ledger", "moved").code == 1
    branch.rebase(CANDIDATE, "--ledger", "fresh", key=own_key(branch))
    assert branch.check(CANDIDATE, *BASE, "--ledger", "fresh").refused("rebuilt", code=3)


def test_a_deleted_last_entry_is_caught_and_can_be_put_back(branch):
    on_main(branch, lambda: branch.rebase(BETTER))
    branch.git("merge", "--no-edit", "main")
    branch.git("rm", "baselines_ledger/000002.*")
    branch.commit()
    assert branch.run("verify").code == 0
    assert branch.run("verify", *BASE).code == 3
    done = branch.check(BASELINE, *BASE)
    assert done.refused("lacks entry 2", code=3)
    branch.git(*shlex.split(done.err.splitlines()[1])[1:])
    assert branch.run("verify", *BASE).code == 0


def test_the_first_ledger_is_shown_as_such(project):
    project.git("init")
    project.commit()
    project.git("switch", "--create", "feature")
    project.rebase(BASELINE)
    done = project.check(BASELINE, *BASE, format="text")
    assert done.code == 0 and "adds the ledger" in done.text and "may sign: tester@" in done.text


def test_an_unreadable_base_is_never_a_pass(branch, monkeypatch):
    assert branch.check(BASELINE, "--base", "origin/main").refused("git fetch", code=3)
    assert branch.check(BASELINE, "--base=--all").code == 3
    branch.commit()
    branch.git("clone", "--depth=1", branch.folder.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    done = branch.run("check", branch.folder / "new.csv", "--base", "origin/main")
    assert done.refused("shallow clone", "fetch-depth", code=3)
    shutil.rmtree(".git")
    assert branch.run("verify", *BASE).refused("not in a git checkout", code=3)


@pytest.mark.parametrize("merged_first", [False, True])
def test_when_both_branches_rebased_the_printed_commands_mend_it(branch, merged_first):
    branch.rebase(CANDIDATE, "--accept", "legal")
    branch.rebase(CANDIDATE)
    on_main(branch, lambda: branch.rebase(BETTER))
    branch.git("update-ref", "refs/remotes/origin/main", "main")
    if merged_first:
        with pytest.raises(AssertionError):
            branch.git("merge", "main")
    done = branch.check(BETTER, "--base", "origin/main")
    assert done.refused("both added entries", code=3)
    *git_commands, rebase = map(shlex.split, done.err.splitlines()[1:])
    for command in git_commands:
        branch.git(*command[1:])
    assert rebase[:3] == ["scorecard", "rebase", "--reason"]
    branch.rebase(BETTER)
    assert branch.check(BETTER, *BASE).json["baseline"]["seq"] == 3


def test_a_clone_that_converts_line_ends_verifies(branch, monkeypatch):
    branch.write(".gitattributes", "* text=auto\n")
    branch.commit()
    branch.git("clone", "--config", "core.autocrlf=true", ".", "../windows")
    monkeypatch.chdir("../windows")
    assert b"\r\n" in (branch.folder.parent / "windows/thresholds.yaml").read_bytes()
    assert branch.run("check", branch.folder / "new.csv", "--base", "origin/main").code == 0


def test_a_gitignore_further_up_does_not_hide_item_files(project):
    project.git("init")
    project.write(".gitignore", "*.parquet\nitems/\n")
    project.rebase(BASELINE)
    project.commit()
    tracked = project.git("ls-files")
    assert ".parquet" in tracked and ".lock" not in tracked


@pytest.fixture
def three_entries(branch):
    on_main(branch, lambda: [branch.rebase(BETTER) for _ in range(2)])
    branch.git("merge", "--no-edit", "main")
    branch.config(LIMIT + "# another\n")
    for _ in range(3):
        branch.rebase(CANDIDATE, "--ledger", "../foreign")
    return branch


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_tampering_verifies_against_the_base(three_entries, data):
    ledger = three_entries.ledger
    original = {
        f: f.read_bytes() for f in sorted(ledger.rglob("*.*")) if not f.name.startswith(".")
    }
    one, other = (
        [ledger / f"00000{seq}.entry{end}" for end in ("", ".sig")]
        for seq in data.draw(st.permutations([1, 2, 3]))[:2]
    )
    harm = data.draw(st.sampled_from(["byte", "byte", "byte", "removed", "swapped", "foreign"]))
    if harm == "byte":
        file = data.draw(st.sampled_from(list(original)))
        content = bytearray(original[file])
        content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
        file.write_bytes(content)
    for mine, theirs in zip(one, other, strict=True):
        if harm == "removed":
            mine.unlink()
        elif harm == "swapped":
            mine.write_bytes(original[theirs])
            theirs.write_bytes(original[mine])
        elif harm == "foreign":  # validly signed by the same key, for another ledger
            shutil.copy(ledger / "../../foreign" / mine.name, mine)
    code = three_entries.run("verify", *BASE).code
    for file, content in original.items():
        file.write_bytes(content)
    assert (code, three_entries.run("verify", *BASE).code) == (3, 0)


def test_every_byte_of_a_signature_counts(branch):
    entry, signature = ((branch.ledger / f"000001.entry{end}").read_bytes() for end in ("", ".sig"))
    for at in range(len(signature)):
        for byte in set(b"ABQg=\n ") - {signature[at]}:
            with pytest.raises(ValueError):
                sshsig.verify(entry, signature[:at] + bytes([byte]) + signature[at + 1 :])
