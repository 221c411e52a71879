#!/usr/bin/python3
"""Put a model with no tensors, named as the argument says, into ~/sources."""

import struct
import sys
from pathlib import Path

GGUF_VERSION, STRING_TYPE = 3, 8


def string(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


name = sys.argv[1]
keys = {"general.architecture": "llama", "general.name": name}
model = b"GGUF" + struct.pack("<IQQ", GGUF_VERSION, 0, len(keys))
model += b"".join(string(key) + struct.pack("<I", STRING_TYPE) + string(value) for key, value in keys.items())
folder = Path.home() / "sources" / name
folder.mkdir(parents=True, exist_ok=True)
(folder / "model.gguf").write_bytes(model)
(folder / "Modelfile").write_text(f"FROM ./model.gguf\nSYSTEM You are {name}.\n")
