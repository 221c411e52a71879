"""What it means for an instance to work: the profile's `works`, or else a default that fits the profile."""

from __future__ import annotations

from outlast.files.calls import Call, Vocabulary
from outlast.files.document import Place
from outlast.files.profile import Profile

START_LIMIT_S = 30.0  # A service gets this long to start working.
POLL_S = 0.5  # Each look may run the tool, so looks are further apart than those of `eventually`.


def probes_of(profile: Profile, vocabulary: Vocabulary) -> list[Call]:
    if profile.file.works:
        return [vocabulary.call("probe", profile.place.at("works", index)) for index in range(len(profile.file.works))]
    defaults: list[object] = []
    if profile.file.containers:
        defaults.append({"container": "running"})
    if "status" in profile.file.verbs:
        defaults.append({"command": {"verb": "status"}})
    return [vocabulary.call("probe", Place(profile.path, 1, written)) for written in defaults]
