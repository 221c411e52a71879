"""`outlast bisect`: finding the first commit on which a scenario fails.

`git bisect` chooses the commits, in a scratch repository, so the user's is only read. The scenario and the profile
are the user's own throughout. Only the executable comes from each commit, which gets a fresh checkout. The checkouts
and the builds are in the ledger, so that `outlast clean` finds them after a kill.
"""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast import interrupts
from outlast.agent import files
from outlast.errors import Inconclusive, Invalid
from outlast.hosts import ledger
from outlast.model.results import Result
from outlast.player import selection
from outlast.player.job import Job
from outlast.player.scenario import Scenario
from outlast.redact import Redactor
from outlast.reports import latest
from outlast.run import checkouts
from outlast.run.checkouts import GitError, Repository
from outlast.run.listener import Listener
from outlast.run.scenarios import CAUSE_SEARCH_S
from outlast.run.sessions import Sessions
from outlast.run.settings import Execution, reports_folder

Mark = Literal["good", "bad", "skip"]
MARKS: dict[str, Mark] = {"passed": "good", "failed": "bad"}
BUILD_LIMIT_S = 3600
SHORT = 9


@dataclass(frozen=True, kw_only=True)
class BisectSettings:
    scenario: str
    good: str
    bad: str
    tool: str | None = None
    repo: Path = Path()
    build_command: str | None = None
    exe: str | None = None
    execution: Execution = Execution()


@dataclass(frozen=True)
class Step:
    commit: str
    mark: Mark
    why: str
    result: Result | None = None


@dataclass(frozen=True)
class BisectOutcome:
    folder: Path
    steps: list[Step]
    # One of these is the first to fail. There are several if the others could not be judged. Each has its subject.
    suspects: dict[str, str]

    @property
    def first_bad(self) -> Step | None:
        return next((step for step in self.steps if list(self.suspects) == [step.commit]), None)


def bisect(settings: BisectSettings, listener: Listener | None = None) -> BisectOutcome:
    with latest.withdrawn(reports_folder(settings.execution.reports)):
        return _bisect(settings, listener or Listener())


def _bisect(settings: BisectSettings, listener: Listener) -> BisectOutcome:
    scenarios = selection.select([settings.scenario], settings.tool)
    if len(scenarios) != 1:
        raise Invalid(f"{settings.scenario} stands for {len(scenarios)} scenarios, and bisect takes one; add --tool")
    if not settings.repo.is_dir():
        raise Invalid(f"--repo: {settings.repo} is not a folder")
    top = Path(Repository.of_the_user(settings.repo).git("rev-parse", "--show-toplevel"))
    repository = Repository.of_the_user(top)
    good, bad = _commit(repository, "--good", settings.good), _commit(repository, "--bad", settings.bad)
    if good == bad or repository.git("merge-base", good, bad, check=False) != good:
        raise Invalid(f"--good must be an ancestor of --bad, and {settings.good} is not one of {settings.bad}")
    exe = _executable(scenarios[0], top, settings.exe)

    sessions = Sessions(settings.execution, listener)
    with sessions.running(), contextlib.ExitStack() as closing:
        sessions.write_so_far()
        claim = ledger.Claim.new()
        closing.callback(claim.release)
        scratch = claim.own_folder(Path(tempfile.gettempdir(), f"outlast-bisect-{claim.token}"))
        judge = _Judge(scenarios[0], repository, claim, scratch, exe, settings.build_command, sessions, [])
        for commit, flag, wanted in ((bad, "--bad", "bad"), (good, "--good", "good")):
            if (step := judge.step(commit)).mark != wanted:
                raise Inconclusive(f"the scenario is not {wanted} on {flag}: {step.why}")
        suspects = _narrow(judge, good, bad)
    return BisectOutcome(sessions.folder, judge.steps, suspects)


def _narrow(judge: _Judge, good: str, bad: str) -> dict[str, str]:
    history = checkouts.borrow(judge.repository, judge.scratch / "history", judge.env)
    history.git("update-ref", "--no-deref", "HEAD", bad)
    history.git("bisect", "start", "--no-checkout", bad, good)
    while True:
        goods = [step.commit for step in judge.steps if step.mark == "good"]
        lines = history.git("log", "--no-show-signature", "--format=%H %s", "refs/bisect/bad", "--not", *goods)
        suspects = {commit: subject for commit, _, subject in (line.partition(" ") for line in lines.split("\n"))}
        if suspects.keys() <= {step.commit for step in judge.steps}:
            return suspects
        step = judge.step(history.git("rev-parse", "BISECT_HEAD"))
        # It exits with an error when only skipped commits are left, which the next turn sees for itself.
        with interrupts.allowed():
            history.git("bisect", step.mark, step.commit, check=False)


@dataclass
class _Judge:
    scenario: Scenario
    repository: Repository
    claim: ledger.Claim
    scratch: Path
    exe: Path  # This is relative to the top of a checkout.
    build_command: str | None
    sessions: Sessions
    steps: list[Step]

    @property
    def env(self) -> dict[str, str]:
        """For git and for the build, which may run git too."""
        return checkouts.environment() | self.claim.env

    def step(self, commit: str) -> Step:
        if any(step.commit == commit for step in self.steps):
            raise Inconclusive(f"git bisect asks for {commit[:SHORT]} again, so the results contradict each other")
        # Whatever a run keeps about an executable, it keeps by its path. So no two commits may have the same one.
        checkout = self.scratch / commit[:SHORT]
        step = self._judge(commit, checkout)
        with contextlib.suppress(OSError):  # The claim's release tries again, and says what is left.
            files.remove(str(checkout))
        if interrupts.received():
            raise KeyboardInterrupt
        self.steps.append(step)
        self.sessions.listener.bisected(commit[:SHORT], step.mark, step.why)
        return step

    def _judge(self, commit: str, checkout: Path) -> Step:
        with interrupts.allowed():
            if trouble := self._check_out(commit, checkout) or self._build(checkout):
                redactor = Redactor.of(self.scenario.profile.file.secrets)
                return Step(commit, "skip", redactor.brief(trouble, 300))
        if not os.access(checkout / self.exe, os.X_OK):
            return Step(commit, "skip", f"it has no executable {self.exe}")
        # A job that has the name of a build is judged with no regard to known failures.
        job = Job(self.scenario, commit[:SHORT], str(checkout / self.exe), cause_search_s=CAUSE_SEARCH_S)
        result = self.sessions.execute([job]).scenarios[-1]
        why = f"{result.verdict}: {result.summary}" if result.summary else result.verdict
        return Step(commit, MARKS.get(result.verdict, "skip"), why.partition("\n")[0], result)

    def _check_out(self, commit: str, checkout: Path) -> str | None:
        try:
            checkouts.check_out(self.repository, commit, checkout, self.env)
        except GitError as error:
            return f"it cannot be checked out: {' '.join(str(error).split())}"
        return None

    def _build(self, checkout: Path) -> str | None:
        """Return what went wrong, if anything. A build may print secrets, so its output is not kept with the run."""
        if not self.build_command:
            return None
        output = self.scratch / "build.txt"  # What a build leaves running would keep a pipe open.
        with output.open("wb") as file:
            build = subprocess.Popen(
                ["sh", "-ec", self.build_command],
                cwd=checkout,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            self.claim.own_process_group(build.pid)
            code = build.wait(BUILD_LIMIT_S)
        except subprocess.TimeoutExpired:
            return f"its build took more than {BUILD_LIMIT_S} s"
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(build.pid, signal.SIGKILL)
            build.wait()
        last = re.split(r"[\r\n]", output.read_text("utf-8", errors="replace").strip())[-1]
        return f"its build exited {code}: {last}" if code else None


def _commit(repository: Repository, flag: str, revision: str) -> str:
    try:
        return repository.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        advice = "; this is a shallow clone, so fetch more of it" if repository.own_file("shallow").exists() else ""
        raise Invalid(f"{flag}: '{revision}' is not a commit of {repository.folder}{advice}") from None


def _executable(scenario: Scenario, repository: Path, written: str | None) -> Path:
    """One outside the checkout would be the same for every commit."""
    program = scenario.profile.build(None) if written is None else repository / written
    if isinstance(program, Path):
        path = Path(os.path.abspath(program))
        for candidate in (path, path.parent.resolve() / path.name):
            if candidate.is_relative_to(repository):
                return candidate.relative_to(repository)
    raise Invalid(f"{program} is not in {repository}; give --exe with the executable's path from the top of that")
