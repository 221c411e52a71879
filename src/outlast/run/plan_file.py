"""The format of a plan: which scenarios a commit must pass, and which shard runs each on which runner."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel, computed_field

from outlast.model import results

VERSION = 1


class Planned(BaseModel):
    id: str
    required: bool
    why: list[str]
    needs: list[str] = []
    shard: int | None = None  # It is None if the plan may not dispatch the scenario.


class Shard(BaseModel):
    shard: int
    runs_on: list[str]
    host: str
    estimate_s: float = 0


class Plan(BaseModel):
    version: int = VERSION
    plan: str  # This id is new for each plan, so that no earlier results can stand in for its own.
    commit: str | None
    tool: str | None = None
    notes: list[str] = []
    scenarios: list[Planned]
    shards: list[Shard]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def matrix(self) -> dict[str, list[dict[str, object]]]:
        """The value for `strategy.matrix` in GitHub Actions."""
        return {"include": [{"shard": each.shard, "runs-on": each.runs_on, "host": each.host} for each in self.shards]}


def load(path: Path) -> Plan:
    return results.load_versioned(path, Plan, "plan", VERSION)


def save(plan: Plan, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(plan.model_dump_json(indent=1) + "\n", encoding="utf-8")
