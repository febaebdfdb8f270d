"""Writes a user's gate workflow, and says what to protect."""

import json
import os
import re
import textwrap
from importlib import metadata
from pathlib import Path

from scorecard.config.writing import flow
from scorecard.ledger import git
from scorecard.ledger.store import FOLDER_NAME

_UNKNOWN_ACTION = "OWNER/scorecard@COMMIT"
# It fails until it is filled in: predictions left over from an old run would pass for ever.
_NO_COMMAND = 'echo "Replace this step with the command that writes your predictions."\nexit 1'


def write_workflow(config: Path, command: str | None, action: str | None) -> list[str]:
    """Returns what to tell the user."""
    top = git.top_level(config.parent) or Path.cwd()
    relative = Path(os.path.relpath(config, top))
    words = re.findall(
        r"\w+", relative.with_suffix("").as_posix().removesuffix("thresholds"), re.ASCII
    )
    name = "-".join(["scorecard", *words])
    path = Path(os.path.relpath(top / ".github" / "workflows" / f"{name}.yml"))
    action = action or _installed_from() or _UNKNOWN_ACTION
    if os.path.lexists(path):
        told = [f"Kept {path}, which is already there."]
    else:
        template = Path(__file__).with_name("workflow.yml").read_text("utf-8")
        values = {"NAME": name, "ACTION": action, "CONFIG": flow(relative.as_posix())}
        values["COMMAND"] = textwrap.indent(command or _NO_COMMAND, " " * 10).lstrip()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub(r"__([A-Z]+)__", lambda found: values[found[1]], template), "utf-8")
        told = [f"Wrote {path}."]
        told += ["  Put your evaluation command in it."] * (command is None)
        told += [f"  Replace {action} with the repository you got scorecard from."] * (
            action == _UNKNOWN_ACTION
        )
    owned = [
        "/.github/",
        f"/{relative.as_posix()}",
        f"/{(relative.parent / FOLDER_NAME).as_posix()}/",
    ]
    return [
        *told,
        "",
        "To make it binding, in a ruleset for your default branch:",
        f'  require the status check "{name}", up-to-date branches and code-owner review,',
        "  and give these paths an owner in .github/CODEOWNERS:",
        *(f"    {path}" for path in owned),
    ]


def _installed_from() -> str | None:
    """The Action at the very commit that was installed, if that came from GitHub."""
    try:
        origin = json.loads(
            metadata.distribution("scorecard-gate").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        return None
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(\.git)?/?$", origin.get("url", ""))
    return (
        f"{found[1]}@{origin['vcs_info']['commit_id']}" if found and "vcs_info" in origin else None
    )
