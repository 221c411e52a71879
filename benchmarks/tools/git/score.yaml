title: git 2.39.5
init:
  create:
  - git init -q --template= ${{ name }}
  - git -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m start
  status: git -C ${{ name }} log --oneline
  destroy: rm -rf ${{ name }}
  put: git -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m ${{ value }}
  get: git -C ${{ name }} log --format=%s
