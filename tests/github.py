"""Plays the `run` steps of GitHub workflows on this machine, each job in a fresh clone.

It knows the few expressions and actions that Outlast's workflows use. It installs no system package.
"""

import fnmatch
import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

TOKEN = re.compile(r"'[^']*'|[A-Za-z_][\w.-]*(?:\(\))?|&&|\|\||!=|!")
OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "!=": "!=", "always()": "True", "cancelled()": "False"}


def evaluate(expression, context):
    def translate(token):
        word = token[0]
        return word if word.startswith("'") else OPERATORS.get(word) or repr(context.get(word, ""))

    return eval(TOKEN.sub(translate, expression).strip())


def fill(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), str(text))


class GitHub:
    def __init__(self, cli, repository, prefix="outlast-"):
        self.cli, self.repository, self.prefix = cli, repository, prefix
        self.artifacts, self.summary = cli.folder / "artifacts", cli.folder / "summary.md"
        self.cache = cli.folder / "cache"  # This has the newest entry for each prefix of a key.
        self.jobs_run, self.said = 0, ""
        self.installed = None  # Installing takes long, so later jobs get the PATH that the first one made.

    def workflow(self, name):
        return yaml.safe_load((self.repository / f".github/workflows/{self.prefix}{name}.yml").read_text())

    def call_scenarios(self, caller, event):
        """Run the plan, its shards and the gate, as the workflow `caller` asks. Return the gate's exit code."""
        shutil.rmtree(self.artifacts, ignore_errors=True)
        self.summary.write_text("")
        called = self.workflow("scenarios")
        given = {name: fill(value, event) for name, value in self.workflow(caller)["jobs"]["scenarios"]["with"].items()}
        defaults = {name: declared["default"] for name, declared in called[True]["workflow_call"]["inputs"].items()}
        context = {f"inputs.{name}": value for name, value in (defaults | given).items()}
        code, self.outputs = self.job(called, "plan", context)
        context |= {f"needs.plan.outputs.{name}": value for name, value in self.outputs.items()}
        context["needs.plan.result"] = "failure" if code else "success"
        shards = yaml.safe_load(self.outputs.get("matrix", "include: []"))["include"]
        self.shard_codes = [self.job(called, "shard", context | {"matrix.shard": each["shard"]})[0] for each in shards]
        return self.job(called, "gate", context)[0]

    def sweep_for_a_night(self, budget, lost_shard=None):
        """Run each shard of the nightly sweep, and the job that follows them. Return the shards' exit codes."""
        shutil.rmtree(self.artifacts, ignore_errors=True)
        self.summary.write_text("")
        nightly = self.workflow("nightly")
        job = nightly["jobs"]["sweep"]
        next(step for step in job["steps"] if step.get("name") == "Sweep")["env"]["BUDGET"] = budget
        codes = []
        for number, (tool, shard) in enumerate(itertools.product(*job["strategy"]["matrix"].values())):
            context = {"matrix.tool": tool, "matrix.shard": shard, "strategy.job-index": number}
            if shard != lost_shard:
                codes.append(self.job(nightly, "sweep", context)[0])
        assert self.job(nightly, "findings", {})[0] == 0, self.said
        return codes

    def job(self, workflow, name, context):
        """Return the exit code of the step that failed, or 0, and the steps' outputs."""
        self.jobs_run += 1
        machine = self.cli.folder / f"machine-{self.jobs_run}"
        workspace, temp = machine / "work", machine / "temp"
        temp.mkdir(parents=True)
        self.cli.execute(["git", "clone", "-q", self.repository, workspace])
        context = context | {"runner.temp": str(temp), "github.workspace": str(workspace), "github.run_attempt": 1}
        files = {"GITHUB_OUTPUT": machine / "output", "GITHUB_PATH": machine / "path"}
        files["GITHUB_OUTPUT"].touch()
        files["GITHUB_PATH"].write_text(self.installed or "")
        head = self.cli.execute(["git", "rev-parse", "HEAD"], cwd=workspace).strip()
        always = {"RUNNER_TEMP": temp, "GITHUB_SHA": head, "GITHUB_STEP_SUMMARY": self.summary, **files}
        code, cached = 0, []
        for step in workflow["jobs"][name]["steps"]:
            condition = step.get("if", "'yes'")
            if not evaluate(condition, context) or (code and "always()" not in condition):
                continue
            if "uses" in step:
                given = {key: fill(value, context) for key, value in step["with"].items()}
                self._act(step["uses"], given)
                cached += [given] if step["uses"].startswith("actions/cache@") else []
            elif not (step["name"] == "Install Outlast" and self.installed):
                folder = step.get("working-directory", workflow["defaults"]["run"]["working-directory"])
                values = {key: fill(value, context) for key, value in step.get("env", {}).items()} | always
                ended = self._run(step["run"], workspace / fill(folder, context), values)
                code = code or (0 if step.get("continue-on-error") else ended)
                self.installed = self.installed or files["GITHUB_PATH"].read_text()
        for given in cached if not code else []:
            shutil.rmtree(self.cache / given["restore-keys"], ignore_errors=True)
            shutil.copytree(given["path"], self.cache / given["restore-keys"])
        return code, dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())

    def _run(self, script, folder, values):
        path = [
            *values["GITHUB_PATH"].read_text().splitlines(),
            str(Path(sys.base_prefix, "bin")),
            self.cli.env["PATH"],
        ]
        env = self.cli.env | {key: str(value) for key, value in values.items()} | {"PATH": ":".join(path)}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 1200}
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env, **options)
        self.said += done.stdout
        return done.returncode

    def _act(self, action, given):
        if "upload-artifact" in action:
            source, target = Path(given["path"].splitlines()[0]), self.artifacts / given["name"]
            target.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("latest"), dirs_exist_ok=True)
            elif source.exists():
                shutil.copy(source, target)
        elif "download-artifact" in action:
            for artifact in self.artifacts.glob("*"):
                if fnmatch.fnmatchcase(artifact.name, given.get("name") or given["pattern"]):
                    target = Path(given["path"], "" if given.keys() & {"name", "merge-multiple"} else artifact.name)
                    shutil.copytree(artifact, target, dirs_exist_ok=True)
        elif "cache" in action and (self.cache / given["restore-keys"]).exists():
            shutil.copytree(self.cache / given["restore-keys"], given["path"])
