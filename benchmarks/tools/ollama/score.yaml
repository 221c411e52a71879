title: Ollama 0.24.0
init:
  boot: ollama serve
  create:
  - ./make_model.py ${{ name }}
  - ollama create models.invalid/test/${{ name }} -f ${{ home }}/sources/${{ name }}/Modelfile
  status: ollama show models.invalid/test/${{ name }}
  destroy: ollama rm models.invalid/test/${{ name }}
