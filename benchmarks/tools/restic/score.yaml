title: restic 0.14.0
init:
  create: restic -q -r ${{ name }} -p /etc/debian_version init
  status: restic -q -r ${{ name }} -p /etc/debian_version snapshots
  destroy: rm -rf ${{ name }}
  put: restic -q -r ${{ name }} -p /etc/debian_version backup --tag ${{ value }} /etc/os-release
  get: restic -q -r ${{ name }} -p /etc/debian_version snapshots
bugs:
- findings: [no-lock-82b121a0, order-fe42859a, works-63ef63c2, works-ff7733b6, works-1df89df5, works-b2fee4a5, works-4b2b51a4]
  harm: An `init` that is cut short and run again, or run twice at once, leaves two master keys, and the repository may then not open
  confirmed: The race by hand, and `Init` looks only for a `config`. Later releases refuse a repository that has keys
