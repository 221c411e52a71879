"""The manual's examples are run as written, each page in a folder of its own.

A block that starts with `# path` is saved there. In a `console` block each `$` line is run and must exit 0, or as its
`# exits N` says; the lines below it must be in its output, with `...` for anything.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, copy_suite, write

from outlast.cli.arguments import parser

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
QUICK = ("README", "verdicts", "hardware", "limits", "architecture", "findings", "benchmarks", "reference", "glossary")
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def joined(block):
    return block.replace("\\\n", "")


def check_console(cli, home, block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", joined(block), re.MULTILINE):
        code = re.search(r"# exits (\d)$", command)
        env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        env |= {
            f"GIT_{who}_{what}": "test@example.invalid" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        said = cli.execute(["sh", "-ec", command], int(code[1]) if code else 0, home, env)
        for line in filter(None, map(str.strip, shown.splitlines())):
            assert re.search(".*".join(re.escape(part.strip()) for part in line.split("...")), said), f"{line}\n{said}"


def check_not_run(lead, block):
    """Installing is tested in test_adoption.py. What needs hardware, or a real tool, must at least parse."""
    for words in (shlex.split(line, comments=True) for line in joined(block).splitlines()):
        if words[0] == "outlast":
            assert re.search("needs? (hardware|the real)", lead)
            parser().parse_args(words[1:])
        elif "make" in words:
            subprocess.run(["make", "--dry-run", words[-1]], cwd=ROOT, check=True, capture_output=True)
        else:
            assert words[:2] == ["pip", "install"]


def marked(name):
    return name if name in QUICK else pytest.param(name, marks=pytest.mark.vm if name == "vm" else pytest.mark.full)


@pytest.mark.parametrize("name", list(map(marked, PAGES)))
def test_page(cli, tmp_path, name):
    text, home = PAGES[name].read_text(), tmp_path / "home"
    home.mkdir()
    if name != "tutorial":
        copy_suite(home)
        check_console(cli, home, "$ git init -q -b main && git add . && git commit -qm Start\n")
    blocks = BLOCK.findall(text)
    assert len(blocks) * 2 == len(re.findall("^```", text, re.MULTILINE))
    for lead, language, block in blocks:
        saved = re.search(r"\A(?:#!.*\n)?# (\S+)\n", block)
        if language == "console":
            check_console(cli, home, block)
        elif saved and saved[1].startswith(".github"):
            inputs = yaml.safe_load(block)["jobs"]["gate"]["steps"][-1]["with"]
            assert inputs.keys() <= yaml.safe_load((ROOT / "action.yml").read_text())["inputs"].keys()
        elif saved:
            write(home / saved[1], block)
        else:
            check_not_run(lead, block)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = (PAGES[name].parent / target if target else PAGES[name]).read_text(errors="replace")
        headings = [
            re.sub(r"[^\w-]", "", line.lower().replace(" ", "-"))
            for line in re.findall("^#+ (.*)", linked, re.MULTILINE)
        ]
        assert not anchor or anchor in headings, f"{target}#{anchor}"


def test_the_reference_is_up_to_date(cli):
    assert cli.execute([sys.executable, "scripts/reference.py"]) == PAGES["reference"].read_text(), "run `make docs`"


def test_no_example_in_the_readme_needs_scrolling_sideways():
    lines = [line for _, _, block in BLOCK.findall(PAGES["README"].read_text()) for line in block.splitlines()]
    assert max(map(len, lines)) <= 88
