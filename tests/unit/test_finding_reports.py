"""A finding as its report and its page show it."""

import re

import pytest

from outlast.inspect import report_text
from outlast.model import results
from outlast.model.results import BreachId, Cause, Failure, Item, Output, Phase, Result, TraceRow
from outlast.model.sweeps import SweepReport
from outlast.reports import findings, html
from outlast.sweep import report

NAME = "o1abcdefgh"
INSTALL = Output(line=f"mkdir -p x && /usr/bin/uv tool install --offline {NAME}", verb="create", ending="exited 0")
HOSTILE = "<script>alert(1)</script> @someone [link](http://x) ```"


def finding(promise="rerun", harm="cannot be rerun", fault="power-cut", subject="the verb", **more):
    message = more.pop("message", "`create` cannot be run again for NAMEb")
    failure = Failure(message=message, breach=BreachId(promise=promise, subject=subject, harm=harm), **more)
    failure.verb, failure.fault, failure.finding = "create", fault, "unsynced-12345678"
    step = Item(section="do", name="tool", text="tool: {id: verb, verb: create}", where="", start=0, commands=[INSTALL])
    cut = Item(section="do", name="power-cut", text="power-cut", where="", start=0)
    phases = [Phase(name="fault", start=0, items=[step, cut])]
    result = Result(id="uv/a", host="fake", verdict="failed", tool=results.Tested(name="uv"), phases=phases)
    return findings.reported(result, failure, "It was cut.", ["a cell"])


def page_of(*found, **more):
    sweep = SweepReport(verdict="failed", tool="uv", verb=None, tally="", causes=list(found), grid=[], **more)
    return report.page(sweep)


def test_a_report_has_the_tools_commands_up_to_the_one_that_fails_and_none_of_our_words():
    failing = INSTALL.model_copy(update={"ending": "exited 2", "tail": "NAME  the cache is empty"})
    cause = Cause(kind="unsynced", subject="", sentence="`create` wrote ~/NAME. With an fsync, this passes.", remedy="")
    written = report_text.of(finding(commands=[failing], cause=cause, holds_on={"ext4": True}), "outlast run", [], [])
    assert written.startswith("# `uv tool install` fails for good after a power cut\n")
    assert "3. Run `mkdir -p x && uv tool install --offline demo`. It exited 2.\n```" in written
    assert "`uv tool install` wrote `~/demo`. With an fsync, this passes." in written
    assert "ext4 with its default options: it happens" in written
    assert re.findall(r"twin|verb|NAME.*|promise|`create`", written) == ["NAME  the cache is empty"]


@pytest.mark.parametrize("ending", ["did not return within 30s", "was ended at its limit"])
def test_a_command_that_ran_out_of_time_is_said_to_hang(ending):
    assert "`uv tool install` hangs" in finding(commands=[INSTALL.model_copy(update={"ending": ending})]).title


@pytest.mark.parametrize("sudo", ["sudo", "/usr/bin/sudo -n -u postgres", "sudo --user=postgres LANG=C --"])
def test_a_command_that_is_run_with_sudo_goes_by_its_own_name(sudo):
    failing = Output(line=f"{sudo} pg_ctl restart {NAME}", verb="start", ending="exited 1")
    assert finding(commands=[failing]).title.startswith("`pg_ctl restart` fails for good")


def test_a_verb_of_several_commands_is_named_by_all_of_the_tools_own():
    both = Output(line=f"mkdir x && uv venv {NAME} && uv sync", verb="create", ending="was ended at its limit")
    assert finding(commands=[both]).title.startswith("`uv venv && uv sync` hangs")


def test_a_probes_failure_is_told_with_its_own_verb_and_the_last_fault_before_it():
    def phase(name, step, *commands):
        item = Item(section="do", name=step, text=step, where="", start=0, commands=list(commands))
        return Phase(name=name, start=0, items=[item])

    listing = Output(line="uv tool list", verb="status", ending="exited 0")
    phases = [phase("make", "tool", INSTALL), phase("damage", "damage-file"), phase("ask", "tool", listing)]
    result = Result(id="uv/a", host="fake", verdict="failed", phases=[*phases, phase("later", "reboot")])

    def title(at, probe="file"):
        return findings.reported(result, Failure(message="it changed", probe=probe, phase=at), "", []).title

    assert title("ask") == "`uv tool list` loses data once one of its files is damaged"
    assert title("make") == "`uv tool install` loses data in ordinary use"
    phases[0].items[0].message = "struck by KILL at `write ~/a`"
    assert title("make", "output") == "`uv tool install` gives a wrong answer after a command was killed"


def test_another_instance_is_called_that():
    lost = finding("result", "lost data", subject="the rival's entry", message="the registry entry of NAMEr is missing")
    assert "loses the other instance's entry" in lost.title
    assert lost.sentence.endswith("the registry entry of the other instance is missing.")


def test_what_the_tool_has_written_stays_text():
    shown = finding("data", "lost data", subject=HOSTILE, message=HOSTILE, observed=HOSTILE, logs={HOSTILE: HOSTILE})
    assert "<script" not in page_of(shown, questions=[HOSTILE])
    outside_code = re.sub(r"(?s)(`{3,})text\n.*?\n\1|`[^`\n]*`", "", report_text.of(shown, "", [], []))
    assert not re.search(r"<script|@someone|\]\(", outside_code)


def test_findings_go_by_where_they_hold_then_by_their_harm_and_then_by_how_ordinary_the_fault_is():
    worst_first = [
        finding("data", "lost data", "reboot"),
        finding("data", "lost data", "power-cut", holds_on={"ext4": True}),
        finding("data", "lost data", "api-lost"),
        finding("works", "does not work", "reboot"),
        finding("finished", "undone", "power-cut"),
        finding("data", "lost data", "power-cut", holds_on={"ext4": False}),
    ]
    ranks = list(map(findings.rank, worst_first))
    assert ranks == sorted(set(ranks))


def test_the_page_opens_with_each_finding_and_question_and_the_command_that_accepts_it():
    settling = "outlast accept question-123456 --by-design --reason TEXT"
    page = page_of(finding(), questions=[f"a is gone, and Outlast cannot tell. Run `{settling}`, which waives it"])
    table = re.sub("<.*?>", "", page.partition("</table>")[0])
    assert "outlast accept unsynced-12345678 --reason TEXT" in table
    assert settling in table


@pytest.mark.parametrize("blamed", [0, 40, 99])
def test_a_trace_is_open_only_around_its_cause_and_its_fault(blamed):
    rows = [TraceRow(call=str(place), is_blamed=place == blamed) for place in range(100)]
    rows.append(TraceRow(call="the power is cut", mark="fault"))
    parts = html.folded(rows)
    shown = [row for is_open, part in parts if is_open for row in part]
    assert [row for _, part in parts for row in part] == rows
    assert rows[blamed] in shown
    assert rows[-1] in shown
    assert len(shown) <= 11
