"""Small tools with no containers, whose verbs are scripts for sh. In each, `$0` is the instance's name."""

import json

from support import play, story, toy_with

NAME = "${{ name }}"
NEIGHBOUR = [{"tool": {"verb": "create", "name": f"{NAME}b"}}, {"put-data": {"name": f"{NAME}b"}}]
INSTANCE = [{"tool": "create"}, "put-data"]
SAVE = "save() { cat > $1.new && sync $1.new && mv $1.new $1 && sync ${1%/*} || { rm -f $1.new; exit 1; }; }"
VERBS = {
    "create": "mkdir -p .toy/$0; sync .toy .; echo made | save .toy/$0/config",
    "status": "test -s .toy/$0/config",
    "destroy": "rm -rf .toy/$0; sync .toy",
}


def script(text, *arguments):
    return {"run": ["sh", "-ec", f"{SAVE}; {text}", *arguments]}


def tool(folder, keys=(), **changes):
    """A verb that is not text is as a profile writes it."""
    verbs = {verb: script(each, NAME) if isinstance(each, str) else each for verb, each in (VERBS | changes).items()}
    return toy_with(folder, **{"verbs": verbs, "containers": None, "registry": "none", "autostart": True, **dict(keys)})


def data(put, get="cat .toy/$0/data"):
    """In `put`, `$1` is the value."""
    return {"data": {"put": script(put, NAME, "${{ value }}"), "get": script(get, NAME)}}


def played(folder, profile, do, promises=(), given=(*NEIGHBOUR, *INSTANCE)):
    """Return the verdict, and what the failure says."""
    manifest = story(folder / "story.yaml", do, [{"promises": {"within": "2s", **dict(promises)}}], given)
    result = play(manifest, folder, profile)
    return result.verdict, result.failure.message if result.failure else ""


def killed(verb, **moment):
    return {"tool": {"verb": verb, "interrupt": {"by": "KILL", **moment}}}


def findings(cli):
    return json.loads((cli.latest / "sweep.json").read_text())["causes"]


def sentences(cli):
    return [finding["sentence"] for finding in findings(cli)]
