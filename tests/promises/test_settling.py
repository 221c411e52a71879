"""`outlast accept` settles questions and findings as by design, in one command."""

import json
import re

from support import write

# Its `start` writes a new key and a new cache, and with LOSES it deletes the notes too.
TOOL = """
#!/bin/sh
set -e
mkdir -p ~/.den; cd ~/.den
key() { od -An -N8 -tx8 /dev/urandom; }
case $1 in
    create) key > $2.key; key > $2.cache; echo some notes > $2.notes ;;
    status) test -s $2.key ;;
    start) key > $2.key; key > $2.cache; test ! -e $(dirname $0)/$LOSES || rm $2.$LOSES ;;
    destroy) rm -f $2.* ;;
esac
"""
PROFILE = """
# A comment that is to stay.
version: 1
command: ./den
env: {LOSES: notes}
verbs:
  create: create ${{ name }}
  status: status ${{ name }}
  start: start ${{ name }}
  destroy: destroy ${{ name }}
state: [~/.den]
registry: none
"""


def test_a_question_and_a_finding_are_settled_together_and_each_only_for_its_subject(cli, tmp_path):
    write(tmp_path / "den/den", TOOL).chmod(0o755)
    profile, marker = write(tmp_path / "den/tool.yaml", PROFILE), write(tmp_path / "den/notes", "")
    run = ("run", "survives-reboot", "--tool", profile)
    cli(*run, code=1)
    finding, question = (each["id"] for each in cli.only["settlements"])
    assert (finding, question[:9]) == (cli.only["failure"]["finding"], "question-")

    accept = ("accept", "--by-design", "--reports", cli.reports, "--reason", "it is ${{ meant }}")
    assert "did you mean" in cli(*accept, finding, question[:-1], code=2)
    assert profile.read_text() == PROFILE.lstrip()
    said = cli(*accept, finding, question)
    assert re.findall("waived: (.*)", said) == [
        "data/~/.den/NAME.notes",
        "data/changes to ~/.den/NAME.cache",
        "data/changes to ~/.den/NAME.key",
    ]
    assert profile.read_text().startswith(PROFILE.lstrip())
    cli(*run)

    # That a file may change does not mean that it may go.
    marker.rename(marker.with_name("cache"))
    profile.write_text(profile.read_text().replace("LOSES: notes", "LOSES: cache"))
    cli(*run, code=1)
    assert "NAME.cache is gone" in json.dumps(cli.only["failure"])
