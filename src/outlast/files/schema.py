"""JSON Schemas for editors, derived from the models. `outlast validate` knows more, and has the last word."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from outlast.files.calls import Vocabulary
from outlast.files.catalogue import CatalogueFile
from outlast.files.inventory import InventoryFile
from outlast.files.manifest import SECTIONS, ManifestFile
from outlast.files.profile import ProfileFile
from outlast.files.types import SCALAR

MODELS: dict[str, type[BaseModel]] = {
    "manifest": ManifestFile,
    "profile": ProfileFile,
    "catalogue": CatalogueFile,
    "inventory": InventoryFile,
}
# Which files each applies to, for the YAML language server.
GLOBS = {
    "manifest": "manifests/**/*.y*ml",
    "profile": "fixtures/*/tool.y*ml",
    "catalogue": "scenarios/**/*.y*ml",
    "inventory": "inventory.y*ml",
}
PLACEHOLDER = {"type": "string", "pattern": r"\$\{\{"}


class _AsTyped(GenerateJsonSchema):
    """An editor reads `8080` as a number where Outlast reads text, and knows nothing of short forms."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return dict(SCALAR)

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [super().int_schema(schema), PLACEHOLDER]}

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": [super().float_schema(schema), PLACEHOLDER]}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        values = schema.get("values_schema")
        return {"type": "object", "additionalProperties": self.generate_inner(values) if values else True}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        whole, main = super().model_schema(schema), schema["cls"].main
        for name, field in whole.get("properties", {}).items():
            if field.pop("one-or-many", False):
                whole["properties"][name] = {"description": field.get("description"), "anyOf": [field, field["items"]]}
        return (
            {"anyOf": [whole, {"allOf": [{"not": {"type": "object"}}, whole["properties"][main]]}]} if main else whole
        )


def of(kind: str, vocabulary: Vocabulary) -> dict[str, Any]:
    """A manifest's schema has the steps and probes of `vocabulary`."""
    words = vocabulary.known if kind == "manifest" else {}
    models = dict.fromkeys([MODELS[kind], *(entry.options for entries in words.values() for entry in entries.values())])
    references, top = models_json_schema([(model, "validation") for model in models], schema_generator=_AsTyped)
    definitions = top["$defs"]
    for word, entries in words.items():
        options = {
            name: {"description": entry.summary, "anyOf": [references[entry.options, "validation"], {"type": "null"}]}
            for name, entry in entries.items()
        }
        single = {"type": "object", "properties": options, "additionalProperties": False, "maxProperties": 1}
        definitions[word] = {"anyOf": [{"enum": sorted(entries)}, single]}
    for section, word in SECTIONS.items() if words else ():
        definitions["PhaseFile"]["properties"][section]["items"] = {"$ref": f"#/$defs/{word}"}
    root = definitions.pop(MODELS[kind].__name__)
    if kind == "profile":
        root["properties"]["registry"]["anyOf"].append({"const": "none"})
        root["properties"]["helpers"] = {**root["properties"]["helpers"], "type": ["object", "array", "string"]}
    return {"$schema": _AsTyped.schema_dialect, **root, "title": f"Outlast {kind}", "$defs": definitions}
