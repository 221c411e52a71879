title: Ollama 0.24.0
init:
  boot: ollama serve
  create:
  - ./make_model.py ${{ name }}
  - ollama create models.invalid/test/${{ name }} -f ${{ home }}/sources/${{ name }}/Modelfile
  status: ollama show models.invalid/test/${{ name }}
  destroy: ollama rm models.invalid/test/${{ name }}
bugs:
- findings: [unsynced-b908c625, unsynced-ad7e314a]
  harm: A power cut empties a new model's manifest
  confirmed: '`WriteManifest` never syncs'
- findings: [unsynced-167ee880]
  harm: A power cut empties a blob, and each later `create` uses it and fails
  confirmed: '`NewLayer` renames without a sync, and trusts any blob that is there'
- findings: [unsynced-folder-304d3c18]
  harm: A power cut brings back a removed model
  confirmed: The package `manifest` syncs nothing
- findings: [tool-3b7c771f]
  harm: '`show` goes on waiting for a frozen server'
  confirmed: Its client has no time limit
by-design:
  half-done-af0acc4b: The server removes a blob that no model uses when it starts, once that is an hour old.
