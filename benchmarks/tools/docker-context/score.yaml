title: docker context 28.2.2
init:
  create: docker context create ${{ name }} --docker host=unix:///run/${{ name }}.sock
  status: docker context inspect ${{ name }}
  destroy: docker context rm ${{ name }}
bugs:
- findings: [unsynced-folder-3106d497]
  harm: A power cut loses a new context
  confirmed: The store syncs the file, but not its new folder
