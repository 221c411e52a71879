"""Finding a kernel for a guest, and its modules. It may be installed, or only unpacked from its package."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from outlast.errors import Inconclusive, Invalid
from outlast.hosts.base_host import SYSTEM_PATH
from outlast.hosts.disposable import packages

# `make setup` unpacks a kernel below the second of these, if the machine has none that can be read.
TOPS = (Path("/"), Path(sys.prefix, "share/outlast"))
IMAGES = "boot/vmlinuz-*"
MODULES = ("lib/modules", "usr/lib/modules")
LIMIT_S = 300


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: Path  # This folder is named after the release.

    @property
    def release(self) -> str:
        return self.modules.name

    def index_modules(self, top: Path) -> Path:
        """Give `top` the modules as modprobe wants them, and return their folder. A package has no index of them."""
        folder = top / MODULES[0] / self.release
        folder.mkdir(parents=True)
        for entry in self.modules.iterdir():
            (folder / entry.name).symlink_to(entry)
        if not (folder / "modules.dep").exists():
            _kmod("depmod", "--basedir", str(top), self.release)
        return folder

    def files_of(self, names: list[str], top: Path) -> list[Path]:
        """The files of these modules and of those that they need, in the order in which to load them."""
        options = ["--config", os.devnull, "--dirname", str(top), "--set-version", self.release]
        steps = _kmod("modprobe", *options, "--show-depends", "--all", *names).splitlines()
        files = [step.removeprefix("insmod ").strip() for step in steps if step.startswith("insmod ")]
        return list(map(Path, dict.fromkeys(files)))


def find(given: str | None) -> Kernel:
    """By default it is the machine's own release, or else the newest there is. Raises Inconclusive if there is none."""
    if given:
        return _given(Path(given))
    images = [image for top in TOPS for image in top.glob(IMAGES) if os.access(image, os.R_OK)]
    if kernels := [kernel for kernel in map(_with_its_modules, images) if kernel]:
        return max(kernels, key=_preference)
    unpack = "unpack one with no root, by `apt-get download` and `dpkg-deb -x`, and name the folder with --kernel"
    if unreadable := sorted(TOPS[0].glob(IMAGES)):
        raise Inconclusive(f"{unreadable[-1]} cannot be read, or lacks its modules: {unpack}")
    raise Inconclusive(f"there is no kernel in /boot: {packages.advice([packages.kernel()])}, or {unpack}")


def _given(path: Path) -> Kernel:
    images = sorted(path.glob(IMAGES)) if path.is_dir() else [path]
    if len(images) != 1:
        raise Invalid(f"--kernel {path} has {len(images)} files named {IMAGES}, and it should have one")
    if not os.access(images[0], os.R_OK):
        raise Invalid(f"--kernel {path} {'cannot be read' if images[0].exists() else 'does not exist'}")
    if kernel := _with_its_modules(images[0]):
        return kernel
    raise Invalid(
        f"--kernel {path} has no modules; beside boot/vmlinuz-RELEASE, or on the machine, must be {MODULES[0]}/RELEASE"
    )


def _with_its_modules(image: Path) -> Kernel | None:
    image = image.resolve()
    release = image.name.removeprefix("vmlinuz-")
    folders = [top / modules / release for top in (image.parent.parent, TOPS[0]) for modules in MODULES]
    return next((Kernel(image, folder.resolve()) for folder in folders if (folder / "kernel").is_dir()), None)


def _preference(kernel: Kernel) -> tuple[bool, list[int]]:
    return kernel.release == platform.release(), [int(number) for number in re.findall(r"\d+", kernel.release)]


def _kmod(*argv: str) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, env={"PATH": SYSTEM_PATH}, timeout=LIMIT_S)
    if done.returncode:
        raise Inconclusive(f"this kernel cannot boot a guest: {done.stderr.strip()}")
    return done.stdout
