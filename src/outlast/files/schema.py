"""JSON Schemas for editors, derived from the models. `outlast validate` knows more, and has the last word."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from outlast.files.calls import Definition, Vocabulary
from outlast.files.catalogue import CatalogueFile
from outlast.files.inventory import InventoryFile
from outlast.files.manifest import SECTIONS, ManifestFile
from outlast.files.profile import ProfileFile
from outlast.files.types import ONE_OR_MANY, SCALAR

MODELS: dict[str, type[BaseModel]] = {
    "manifest": ManifestFile,
    "profile": ProfileFile,
    "catalogue": CatalogueFile,
    "inventory": InventoryFile,
}
# These tell the YAML language server which files each schema applies to.
GLOBS = {
    "manifest": "manifests/**/*.y*ml",
    "profile": "fixtures/*/tool.y*ml",
    "catalogue": "scenarios/**/*.y*ml",
    "inventory": "inventory.y*ml",
}
PLACEHOLDER = {"type": "string", "pattern": r"\$\{\{"}


class _EditorSchema(GenerateJsonSchema):
    """Describes a file as it is typed.

    An editor reads `8080` as a number where Outlast reads text, and knows nothing of placeholders or short forms.
    """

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
        long_form = super().model_schema(schema)
        properties = long_form.get("properties", {})
        for name, field in properties.items():
            if field.pop(ONE_OR_MANY, False):
                properties[name] = {"description": field.get("description"), "anyOf": [field, field["items"]]}
        main_key = schema["cls"].main
        if not main_key:
            return long_form
        short_form = {"allOf": [{"not": {"type": "object"}}, properties[main_key]]}
        return {"anyOf": [long_form, short_form]}


def of(kind: str, vocabulary: Vocabulary) -> JsonSchemaValue:
    """The schema for one of `MODELS`. A manifest's has the steps and probes of `vocabulary`."""
    models = [MODELS[kind]]
    if kind == "manifest":
        for definitions in vocabulary.known.values():
            models += [definition.options for definition in definitions.values()]
    references, generated = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)], schema_generator=_EditorSchema
    )
    parts = generated["$defs"]
    root = parts.pop(MODELS[kind].__name__)

    if kind == "manifest":
        reference_to = {model: references[model, "validation"] for model in models}
        for call_kind, definitions in vocabulary.known.items():
            parts[call_kind] = _call_schema(definitions, reference_to)
        for section, call_kind in SECTIONS.items():
            parts["PhaseFile"]["properties"][section]["items"] = {"$ref": f"#/$defs/{call_kind}"}
    elif kind == "profile":
        # The validators of these two keys accept more than their types show.
        properties = root["properties"]
        properties["registry"]["anyOf"].append({"const": "none"})
        properties["helpers"] = {**properties["helpers"], "type": ["object", "array", "string"]}
    return {"$schema": _EditorSchema.schema_dialect, **root, "title": f"Outlast {kind}", "$defs": parts}


def _call_schema(
    definitions: dict[str, Definition], reference_to: dict[type[BaseModel], JsonSchemaValue]
) -> JsonSchemaValue:
    """A step or probe is written as a bare name, or as a mapping from one name to its options."""
    options = {
        name: {"description": definition.summary, "anyOf": [reference_to[definition.options], {"type": "null"}]}
        for name, definition in definitions.items()
    }
    bare_name = {"enum": sorted(definitions)}
    with_options = {"type": "object", "properties": options, "additionalProperties": False, "maxProperties": 1}
    return {"anyOf": [bare_name, with_options]}
