"""Write this repository's workflows and action.yml from the templates that `outlast init --ci github` uses."""

import sys
from pathlib import Path

from outlast.ci import workflows

OUTLAST = workflows.Project(
    source=".",
    lock="requirements.lock",
    build_command="make setup",
    secrets=["NVIDIA_API_KEY"],
    swept_tools=["boxctl"],
    has_hardware_workflow=True,
    prefix="",
)
NOTICE = "# `make docs` writes this file from src/outlast/templates/github.\n"


def main(root: Path) -> None:
    for name, text in (workflows.render(OUTLAST) | {"action.yml": workflows.render_action()}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(NOTICE + text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
