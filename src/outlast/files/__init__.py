"""Profiles, manifests, catalogues and inventories: finding them, reading them and checking them.

`suite` finds a file, and `yaml_parser` reads it as text that remembers its lines. A `Place` validates that against a
model, so every mistake has its file and line. `Checker` then walks a manifest without running it, to learn what it
needs. Nothing here knows a step or probe by name: they come in as a `Vocabulary`.
"""
