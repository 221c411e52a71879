"""What `init` makes of the bundled catalogues, and the wheel that it gives to CI."""

import io
import zipfile
from importlib import metadata

from outlast.ci import origin
from outlast.files import reader
from outlast.init.scaffold import InitSettings, init


def test_a_bundled_catalogue_keeps_its_comments(tmp_path):
    init(InitSettings(folder=tmp_path, tool="boxctl"))
    assert "\n  # The standard contracts.\n" in (tmp_path / "scenarios/boxctl.yaml").read_text()


def test_another_projects_tool_gates_in_its_own_repository(tmp_path):
    init(InitSettings(folder=tmp_path, tool="nemoclaw"))
    catalogue = reader.read(tmp_path / "scenarios/nemoclaw.yaml")
    first = catalogue["scenarios"][0]
    assert first["suites"] == ["pr", "nightly", "nemoclaw"]
    assert "optional" not in first
    assert catalogue["irrelevant"] == ["docs/**", "**/*.md"]


def test_the_wheel_describes_this_installation_and_is_the_same_each_time():
    files = origin.find().files
    assert origin.find().files == files
    (content,) = [content for name, content in files.items() if str(name).endswith(".whl")]
    installed = metadata.distribution("outlast")
    top = zipfile.Path(io.BytesIO(content))
    packed = metadata.PathDistribution(top / f"outlast-{installed.version}.dist-info")
    assert packed.requires == installed.requires
    assert packed.entry_points["outlast"].value == "outlast.cli:main"
    assert top.root.getinfo("outlast/bundled/fixtures/boxctl/boxctl").external_attr >> 16 & 0o111
