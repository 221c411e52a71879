title: Mercurial 6.3.2
init:
  create: hg init ${{ name }}
  status: hg -R ${{ name }} summary
  destroy: rm -rf ${{ name }}
  put: hg -R ${{ name }} --config ui.allowemptycommit=yes commit -u a -m ${{ value }}
  get: hg -R ${{ name }} log
