"""Writes a user's CI job, and says what makes it binding."""

import json
import os
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

from scorecard.ledger import git
from scorecard.ledger.store import FOLDER_NAME
from scorecard.starter.origin import UNKNOWN, Origin

# It fails until it is filled in: predictions left over from an old run would pass for ever.
_NO_COMMAND = 'echo "Replace this step with the command that writes your predictions."\nexit 1'


class Job(NamedTuple):
    top: Path  # of the repository, which the other paths are relative to
    config: Path
    folder: Path  # where `command` runs
    command: str | None
    origin: Origin

    @property
    def name(self) -> str:
        stem = self.config.with_suffix("").as_posix().removesuffix("thresholds")
        return "-".join(["scorecard", *re.findall(r"\w+", stem, re.ASCII)])

    @property
    def ledger(self) -> Path:
        return self.config.parent / FOLDER_NAME

    def owned(self, *others: str) -> list[str]:
        paths = [*others, self.config.as_posix(), f"{self.ledger.as_posix()}/"]
        return [f"    /{path}" for path in paths]


def job(config: Path, command: str | None, origin: Origin) -> Job:
    """The command runs in the folder where it was typed."""
    home, here = config.parent.resolve(), Path.cwd().resolve()
    top = git.top_level(home) or here
    folder = here.relative_to(top) if here.is_relative_to(top) else Path()
    return Job(top, Path(os.path.relpath(home / config.name, top)), folder, command, origin)


def for_github(job: Job, signing: bool) -> list[str]:
    """Returns what to tell the user."""
    told = _write(job, "github", f".github/workflows/{job.name}.yml")
    if signing:
        told += _write(job, "rebase", f".github/workflows/{job.name}-rebase.yml")
        told += ["  It needs the secret SCORECARD_SIGNING_KEY in an environment baseline-signing."]
    return [
        *told,
        "",
        "To make it binding, in a ruleset for your default branch:",
        f'  require the status check "{job.name}", up-to-date branches and code-owner review,',
        "  and give these paths an owner in .github/CODEOWNERS:",
        *job.owned(".github/"),
    ]


def for_gitlab(job: Job) -> list[str]:
    """Returns what to tell the user."""
    main = job.top / ".gitlab-ci.yml"
    pipeline = main.read_text("utf-8", "replace") if main.is_file() else None
    if pipeline is None or re.search(f"(?m)^{job.name}:", pipeline):
        told = _write(job, "gitlab", main.name)
    else:
        own = f".gitlab/{job.name}.yml"
        told = _write(job, "gitlab", own)
        if own not in pipeline:
            told += [f"  Add this to {main.name}:", "    include:", f"      - local: {own}"]
    return [
        *told,
        "  For a note on each merge request, put a project access token with the scope api",
        "  and the role Reporter in the masked variable SCORECARD_GITLAB_TOKEN.",
        "",
        'To make it binding, turn on "Pipelines must succeed" and code-owner approval,',
        "  and give these paths an owner in .gitlab/CODEOWNERS:",
        *job.owned(main.name, ".gitlab/"),
    ]


def _write(job: Job, template: str, target: str) -> list[str]:
    path = Path(os.path.relpath(job.top / target))
    if os.path.lexists(path):
        return [f"Kept {path}, which is already there."]
    paths = {"CONFIG": job.config, "LEDGER": job.ledger, "FOLDER": job.folder}
    values = {key: json.dumps(each.as_posix(), ensure_ascii=False) for key, each in paths.items()}
    values |= {"NAME": job.name, "ACTION": job.origin.action}
    values |= {"SOURCE": json.dumps(job.origin.source), "COMMAND": job.command or _NO_COMMAND}

    def filled(found: re.Match[str]) -> str:
        return textwrap.indent(values[found[2]], found[1])

    text = (Path(__file__).with_name("templates") / f"{template}.yml").read_text("utf-8")
    text = re.sub(r"( *)__([A-Z]+)__", filled, text)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="\n")
    told = [f"Wrote {path}."]
    if job.command is None:
        told.append("  Put your evaluation command in it.")
    if UNKNOWN in text:
        told.append(f"  Replace {UNKNOWN} with the repository you got scorecard from.")
    return told
