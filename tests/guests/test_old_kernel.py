"""Linux 6.1, with its default settings, writes a new disk back within five seconds. A host's disks must not be."""

import json
import shlex
from pathlib import Path

import bare_guest
import pytest
from support import OUTLAST

import outlast

pytestmark = pytest.mark.vm

# A service or a container has a cgroup of its own, and the kernel writes each cgroup's files back separately.
SLOW = """\
#!/bin/sh
set -e
test "$1" = create || exit 0
echo kept > ~/synced; sync ~/synced
echo +memory +io > /sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/service
sh -c 'echo 0 > /sys/fs/cgroup/service/cgroup.procs; echo lost > ~/of-a-service; sleep 10' &
echo lost > ~/in-home
head -c 300000 /dev/zero > /etc/on-the-system
sleep 10; wait
"""
UNSYNCED = ["~/in-home", "~/of-a-service", "/etc/on-the-system"]
PROFILE = {"version": 1, "command": "./slow", "verbs": {"create": "create"}, "registry": "none"}
CHECKS = ["grep kept ~/synced", *(f"test -e {path} && test ! -s {path}" for path in UNSYNCED)]
PHASE = {
    "name": "cut",
    "do": [{"tool": "create"}, "power-cut"],
    "expect": [{"command": {"shell": check}} for check in CHECKS],
}


def test_a_power_cut_after_a_verb_of_ten_seconds_loses_all_that_was_not_synced_and_leaves_no_setting(tmp_path):
    script = f"""
        echo "Linux $(uname -r) keeps writes for $(cat /proc/sys/vm/dirty_expire_centisecs)"
        export PYTHONPATH={shlex.quote(str(Path(outlast.__file__).parents[1]))}
        {shlex.join(OUTLAST)} run story.yaml --tool tool.yaml --host isolated 2>&1 | cat
        echo "reserved shares: $(sort -u /sys/class/bdi/*/min_ratio | xargs)."
    """
    files = {
        "slow": SLOW,
        "tool.yaml": json.dumps(PROFILE),
        "story.yaml": json.dumps({"version": 1, "phases": [PHASE]}),
    }
    said = bare_guest.run(tmp_path, script, files)
    assert "Linux 6.1." in said
    assert "keeps writes for 3000" in said
    assert "1 passed" in said, said
    assert "reserved shares: 0." in said
