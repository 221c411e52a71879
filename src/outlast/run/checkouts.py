"""Scratch repositories that borrow the objects of the user's, which is only ever read.

`git clone` does not serve. It cannot copy a partial clone, it takes only the branches of a shallow one, and it leaves
out the submodules that the user has already fetched.
"""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from outlast.errors import Invalid

# Of git's variables that `rev-parse --local-env-vars` lists, these are the user's settings and name no repository.
SETTINGS_VARIABLES = {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}
# These say where to fetch what is missing, and how to turn it into files.
FETCH_SETTINGS = r"^((remote|url|http|credential|protocol|filter|lfs)\.|core\.sshcommand$|extensions\.partialclone$)"
# A partial clone would otherwise fetch into itself whatever it is asked about.
NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
GITLINK = "160000"


class GitError(Invalid):
    pass


def environment() -> dict[str, str]:
    """This process's, without the variables that would lead git from the current folder to the user's repository."""
    local = set(Repository(Path("/"), os.environ).git("rev-parse", "--local-env-vars").split())
    unwanted = (local - SETTINGS_VARIABLES) | {"GIT_NAMESPACE", "GIT_QUARANTINE_PATH"}
    return {name: value for name, value in os.environ.items() if name not in unwanted}


@dataclass(frozen=True)
class Repository:
    folder: Path
    env: Mapping[str, str]
    options: tuple[str, ...] = ()

    @classmethod
    def of_the_user(cls, folder: Path, *options: str) -> Repository:
        return cls(folder, environment() | NO_FETCHING, options)

    def git(self, *arguments: str, stdin: str = "", check: bool = True) -> str:
        """Return what git prints. There is no time limit, because a checkout may have a whole project to fetch."""
        argv = ["git", *NO_HOOKS, *self.options, *arguments]
        try:
            done = subprocess.run(argv, cwd=self.folder, env=self.env, input=os.fsencode(stdin), capture_output=True)
        except OSError as error:
            raise GitError(f"cannot run git: {error}") from None
        if check and done.returncode != 0:
            raise GitError(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip() or 'no answer'}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def own_file(self, name: str) -> Path:
        """The path of a file in its .git, which a linked work tree may share with another."""
        return self.folder / self.git("rev-parse", "--git-path", name)

    def settings(self, pattern: str, *where: str) -> Iterator[tuple[str, str]]:
        for entry in self.git("config", *where, "-z", "--get-regexp", pattern, check=False).split("\0")[:-1]:
            key, has_a_value, value = entry.partition("\n")
            yield key, value if has_a_value else "true"


def borrow(source: Repository, folder: Path, env: Mapping[str, str]) -> Repository:
    """Make a repository with the commits and tags of `source`. What a partial clone lacks is fetched into this one."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Repository(folder, env)
    scratch.git("init", "--quiet", "--template=", f"--object-format={source.git('rev-parse', '--show-object-format')}")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(source.own_file("objects").resolve()) + b"\n")
    if source.own_file("shallow").exists():
        shutil.copyfile(source.own_file("shallow"), folder / ".git/shallow")
    for key, value in source.settings(FETCH_SETTINGS, "--local", "--includes"):
        is_a_relative_url = key.endswith(".url") and value.startswith(("./", "../"))
        if key != "lfs.storage":
            scratch.git("config", "--add", key, os.path.abspath(source.folder / value) if is_a_relative_url else value)
    tags = source.git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    scratch.git("update-ref", "--stdin", stdin=f"{tags}\n" if tags else "")
    return scratch


def check_out(source: Repository, commit: str, folder: Path, env: Mapping[str, str]) -> None:
    """Put the files of a commit in `folder`, with its submodules. Raises GitError."""
    checkout = borrow(source, folder, env)
    checkout.git("checkout", "--quiet", "--detach", "--no-recurse-submodules", commit)
    names = {path: key for key, path in checkout.settings(r"^submodule\..*\.path$", "--file", ".gitmodules")}
    for entry in checkout.git("ls-files", "--stage", "-z").split("\0"):
        facts, _, path = entry.partition("\t")
        if facts.startswith(GITLINK) and path in names:
            name = names[path].removeprefix("submodule.").removesuffix(".path")
            _check_out_submodule(source, checkout, name, path, commit=facts.split()[1])


def _check_out_submodule(source: Repository, checkout: Repository, name: str, path: str, commit: str) -> None:
    """It comes from the user's copy if that has the commit, and otherwise from its URL."""
    in_work_tree = source.folder / path
    for git_folder in (in_work_tree / ".git", source.own_file(f"modules/{name}")):
        # One that has since been removed still names a work tree, without which git would refuse to read it.
        folder = in_work_tree if in_work_tree.is_dir() else source.folder
        own = Repository.of_the_user(folder, f"--git-dir={git_folder}", f"--work-tree={folder}")
        if git_folder.exists() and own.git("cat-file", "-t", commit, check=False) == "commit":
            check_out(own, commit, checkout.folder / path, checkout.env)
            checkout.git("submodule", "--quiet", "init", "--", path)
            return
    try:
        checkout.git("--literal-pathspecs", "submodule", "--quiet", "update", "--init", "--recursive", "--", path)
    except GitError:
        does_without_it = in_work_tree.is_dir() and not any(in_work_tree.iterdir())
        if not does_without_it:
            raise
