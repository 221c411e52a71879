title: restic 0.14.0
init:
  create: restic -q -r ${{ name }} -p /etc/debian_version init
  status: restic -q -r ${{ name }} -p /etc/debian_version snapshots
  destroy: rm -rf ${{ name }}
  put: restic -q -r ${{ name }} -p /etc/debian_version backup --tag ${{ value }} /etc/os-release
  get: restic -q -r ${{ name }} -p /etc/debian_version snapshots
