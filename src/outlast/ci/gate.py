"""The gate of a CI run: it reads a plan and the shards' results, and decides whether the commit may pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast.ci import gate_markdown, gathering
from outlast.ci.decision import Decision, decide
from outlast.errors import Invalid
from outlast.reports import markdown
from outlast.reports.checkout import git
from outlast.run import plan_file
from outlast.run.plan_file import Plan


@dataclass(frozen=True, kw_only=True)
class GateSettings:
    plan: Path
    results: Sequence[Path] = ()
    commit: str | None = None  # By default it is HEAD, if the current folder is in the plan's repository.
    shard: int | None = None  # If this is given, only that shard's scenarios are judged.
    summary: Path | None = None  # Markdown for a job summary is appended to this file.
    comment: Path | None = None  # Markdown for a pull request comment replaces this file.


def gate(settings: GateSettings) -> Decision:
    """Decide whether every scenario that the plan requires has passed."""
    try:
        plan = plan_file.load(settings.plan)
    except Invalid as error:
        # If the comment were left as it is, it could go on showing an earlier pass.
        notice = gate_markdown.without_plan(error)
        _write_markdown(settings, summary=notice, comment=notice)
        raise
    if settings.shard:
        if settings.shard > len(plan.shards):
            raise Invalid(f"there is no shard {settings.shard}: the plan has {len(plan.shards)}")
        plan = plan.model_copy(update={"scenarios": [each for each in plan.scenarios if each.shard == settings.shard]})
    decision = decide(plan, gathering.gather(settings.results), settings.commit or _checked_out_commit(plan))
    _write_markdown(
        settings,
        summary=gate_markdown.render(decision, markdown.SUMMARY_LIMIT),
        comment=gate_markdown.render(decision, markdown.COMMENT_LIMIT),
    )
    return decision


def _checked_out_commit(plan: Plan) -> str | None:
    """Return HEAD, if the current folder is in the repository that the plan was made in."""
    try:
        git(Path.cwd(), "cat-file", "-e", "--end-of-options", plan.commit or "")
        return git(Path.cwd(), "rev-parse", "HEAD")
    except Invalid:
        return None


def _write_markdown(settings: GateSettings, summary: str, comment: str) -> None:
    if settings.summary:
        markdown.append(settings.summary, summary)
    if settings.comment:
        settings.comment.write_text(comment + "\n", encoding="utf-8")
