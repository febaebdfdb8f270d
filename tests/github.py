"""Stand-ins for GitHub: the comments API on loopback, and a runner for action.yml's own steps."""

import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import yaml
from runs import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class Api(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.comments, self.fault, self.released = [], None, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def add(self, body, user=BOT):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": user})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/repos/team/model/issues/7/comments":
            return self.reply(403, {})
        size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
        more = page * size < len(self.server.comments)
        return self.reply(200, self.server.comments[(page - 1) * size : page * size], more)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.server.fault == "time-out":
            return self.server.released.wait(30)
        if self.server.fault or len(body) > 65_536:
            return self.reply(self.server.fault or 422, {"message": "Refused"})
        if self.command == "POST":
            assert self.path == "/repos/team/model/issues/7/comments"
            self.server.add(body)
        else:
            number = int(self.path.removeprefix("/repos/team/model/issues/comments/"))
            self.server.comments[number - 1]["body"] = body
        return self.reply(200, {})

    do_PATCH = do_POST

    def reply(self, status, content, more=False):
        self.send_response(status if self.headers["Authorization"] == "Bearer token" else 401)
        if more:
            self.send_header("Link", '<next>; rel="next"')
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@dataclass
class Job:
    code: int
    log: str
    summary: str
    outputs: dict


def run_step(name, workspace, temp, variables=(), inputs=()):
    """Runs one `run:` step as the runner would."""
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("name") == name)
    context = {"github.action_path": str(ROOT), "runner.temp": str(temp), "github.token": "token"}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

    for key, declared in ACTION["inputs"].items():
        context[f"inputs.{key}"] = dict(inputs).get(key, expand(declared.get("default", "")))
    environment = os.environ | {"RUNNER_TEMP": str(temp), "GITHUB_WORKSPACE": str(workspace)}
    environment |= dict(variables) | {key: expand(value) for key, value in step["env"].items()}
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=expand(step.get("working-directory", str(workspace))),
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def step_outputs(text):
    written = {key: value for key, _, value in re.findall(r"(\S+)<<(\w+)\n(.*?)\n\2\n", text, re.S)}
    names = {key: output["value"].split()[1] for key, output in ACTION["outputs"].items()}
    return {
        key: written.get(name.removeprefix("steps.gate.outputs.")) for key, name in names.items()
    }
