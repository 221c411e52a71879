title: git 2.39.5
init:
  create:
  - git init -q --template= ${{ name }}
  - git -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m start
  status: git -C ${{ name }} log --oneline
  destroy: rm -rf ${{ name }}
  put: git -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m ${{ value }}
  get: git -C ${{ name }} log --format=%s
bugs:
- findings: [works-63ef63c2, unsynced-b9e9b349, unsynced-deaf2605]
  harm: After `git init` and a power cut, git sees no repository
  confirmed: By hand
by-design:
  unsynced-cd7e3520: Git syncs a reference only with `core.fsync=reference`.
  overwritten-97db8224: Git syncs a reference only with `core.fsync=reference`.
  half-done-ddb11354: Git syncs a reference only with `core.fsync=reference`.
  rerun-6a33c608: Git syncs a reference only with `core.fsync=reference`.
  half-done-5a93841b: Git leaves a stale lock for the user to remove.
  half-done-f892be88: Git leaves a stale lock for the user to remove.
