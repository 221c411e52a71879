title: Mercurial 6.3.2
init:
  create: hg init ${{ name }}
  status: hg -R ${{ name }} summary
  destroy: rm -rf ${{ name }}
  put: hg -R ${{ name }} --config ui.allowemptycommit=yes commit -u a -m ${{ value }}
  get: hg -R ${{ name }} log
bugs:
- findings: [unsynced-51c94ce9, rerun-6a33c608]
  harm: A power cut after a commit empties files of the store
  confirmed: By hand
- findings: [rerun-0c449b44]
  harm: After a crash, a stale lock blocks commits if its pid is in use again
  confirmed: By hand
- findings: [unsynced-104dd04c]
  harm: After `hg init` and a power cut, the repository does not open
  confirmed: '`writerequires` renames without a sync'
by-design:
  half-done-173713fe: Mercurial tells the user to run `hg recover`, which the profile does not have.
  unchanged-3a371a3a: '`hg summary` fills a cache.'
mistaken:
  unsynced-789bbccc: The cut does empty the file, but it is only a placeholder for very old clients.
