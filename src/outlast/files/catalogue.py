"""A catalogue: which manifests run on one tool, and in which suites."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import Field, model_validator

from outlast.files.types import Many, Model, Word

Id = Annotated[str, Field(pattern=r"^[^\s/:\[\]]+(/[^\s/:\[\]]+)?$")]


class KnownFailure(Model):
    at: Word = Field(description="Where it fails, as `phase/probe`.")
    reason: Word = Field(description="What the tool gets wrong.")


class Listing(Model):
    main = "manifest"
    manifest: Word | None = Field(None, description="A name under manifests/, or a path from the suite's root.")
    test: Word | None = Field(None, description="A Python scenario instead, as `test_file.py::test_name`.")
    id: Id | None = Field(None, description="By default `<tool>/<manifest>`.")
    suites: Many[Word] = Field([], description="The suites that it belongs to.")
    paths: Many[Word] = Field([], description="A change to one of these paths requires this scenario.")
    optional: bool = Field(False, description="When only a change selects it, it runs but the gate does not need it.")
    vars: dict[Word, str] = Field({}, description="Values for the manifest's placeholders.")
    needs: Many[Word] = Field([], description="More that a host must offer.")
    catches: dict[Word, Word] = Field({}, description="For each broken build, the `phase/probe` where it must fail.")
    fails_at: Many[Word] = Field([], description="The same for a build that is given to `prove` with `--bad`.")
    known_failure: KnownFailure | None = Field(None, description="It must fail, and at this place only.")

    @model_validator(mode="after")
    def _one_story(self) -> Self:
        if len(self.given("manifest", "test")) != 1:
            raise ValueError("give either `manifest` or `test`")
        return self


class CatalogueFile(Model):
    version: int = Field(description="The format version: 1.")
    tool: Word = Field(description="A folder under fixtures/, or the path of a profile relative to this file.")
    irrelevant: Many[Word] = Field([], description="Paths, such as docs, whose changes require no scenario.")
    scenarios: list[Listing] = Field(min_length=1, description="One entry for each scenario.")
