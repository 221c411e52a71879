title: docker context
init:
  create: docker context create ${{ name }} --docker host=unix:///run/${{ name }}.sock
  status: docker context inspect ${{ name }}
  destroy: docker context rm ${{ name }}
