"""A disk that is nearly full cuts a write short, where one that is full makes it fail."""

from shell_tools import NAME, findings, sentences, tool
from support import play, story

SAVE = """
import os, sys
path = f".toy/{sys.argv[1]}/config"
file = os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
text = open(path, "rb").read()[:5] + b"some setting\\n" * 7000 + b"end"
try:
    if os.write(file, text) < len(text) and sys.argv[2] == "checks":
        raise OSError
    os.rename(f"{path}.new", path)
except OSError:
    os.remove(f"{path}.new")
    sys.exit(1)
"""


def saving(folder, trait):
    status = "test $(wc -c < .toy/$0/config) = 5 || tail -c 3 .toy/$0/config | grep -q end"
    return tool(folder, status=status, save={"run": ["/usr/bin/python3", "-IS", "-c", SAVE, NAME, trait]})


def test_a_disk_with_some_room_takes_that_much_and_no_more(tmp_path):
    fills = "head -c 60000 /dev/zero > small && sync small && ! head -c 200000 /dev/zero > large"
    manifest = story(tmp_path / "story.yaml", [{"fill-disk": {"leave": "128k"}}, {"shell": fills}])
    result = play(manifest, tmp_path, tool(tmp_path))
    assert result.verdict == "passed", result.failure


def test_a_sweep_finds_a_short_write_that_is_taken_for_a_whole_one(cli, tmp_path):
    cli("sweep", "save", "--tool", saving(tmp_path, "trusts"), "--fault", "short-write", code=1)
    assert sentences(cli)[0].startswith("A write of `save` was cut short by a full disk.")
    cli("run", findings(cli)[0]["manifest"], "--tool", saving(tmp_path, "checks"))
