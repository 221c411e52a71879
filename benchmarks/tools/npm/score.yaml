title: npm 11.19.1
init:
  create:
  - ./make_package.sh ${{ name }}
  - npm install --global --offline --no-audit --prefix ${{ home }}/.local ${{ home }}/packages/${{ name }}.tgz
  status: npm ls --global --prefix ${{ home }}/.local ${{ name }}
  destroy: npm uninstall --global --offline --no-audit --prefix ${{ home }}/.local ${{ name }}
  works: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
