#!/usr/bin/python3
"""Put a wheel with one command, named as the argument says, into ~/wheels."""

import sys
import zipfile
from pathlib import Path

name = sys.argv[1]
about = f"{name}-1.0.dist-info"
members = {
    f"{name}.py": "def main():\n    print('it works')\n",
    f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
    f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
}
members[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{about}/RECORD"])
folder = Path.home() / "wheels"
folder.mkdir(exist_ok=True)
with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
    for path, text in members.items():
        wheel.writestr(zipfile.ZipInfo(path), text)  # With no date, it has the same bytes every time.
