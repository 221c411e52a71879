version: 1
command: restic
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create: -q -r ${{ name }} -p /etc/debian_version init
  status: -q -r ${{ name }} -p /etc/debian_version snapshots
  destroy:
    run: rm -rf ${{ name }}
    stand-in: true
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# `get` printed each value that `put` stored.
data:
  put: -q -r ${{ name }} -p /etc/debian_version backup --tag ${{ value }} /etc/os-release
  get: -q -r ${{ name }} -p /etc/debian_version snapshots
# The commands wrote here.
state: ['~/${{ name }}']
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/${{ name }}/config
  format: opaque
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
