title: npm 11.19.1
init:
  create:
  - ./make_package.sh ${{ name }}
  - npm install --global --offline --no-audit --prefix ${{ home }}/.local ${{ home }}/packages/${{ name }}.tgz
  status: npm ls --global --prefix ${{ home }}/.local ${{ name }}
  destroy: npm uninstall --global --offline --no-audit --prefix ${{ home }}/.local ${{ name }}
  works: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
bugs:
- findings: [unsynced-6bdf2d1e, finished-26815ca5]
  harm: A power cut damages a new package, or undoes an `uninstall`
  confirmed: Arborist and pacote never sync
- findings: [destroy-52023d3e, half-done-4a002365, half-done-b1eb2413, half-done-f3d19988]
  harm: A killed `uninstall` leaves a hidden copy of the package
  confirmed: '`reify.js` moves it aside, and notes that only in memory'
