version: 1
command: etcdctl
# These are the commands that `outlast init` was given.
verbs:
  create: role add ${{ name }}
  status: role get ${{ name }}
  destroy: role delete ${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# `get` printed each value that `put` stored.
data:
  put: put /${{ name }}/note ${{ value }}
  get: get /${{ name }}/note
# The commands wrote here.
state: [/var/lib/etcd-demo]
# A reboot and a start replaced /var/lib/etcd-demo/member/snap/db,
# /var/lib/etcd-demo/member/wal/0000000000000000-0000000000000000.wal; that is not ignored, since it may be a loss.
# No file that Outlast can read gained an entry for each instance.
registry: none
# No instance had a Docker container of its own, so there is no `containers`.
# A command with `ready` stayed in the foreground, and printed those words as it came up.
boot:
- run: etcd --data-dir /var/lib/etcd-demo
  ready: ready to serve
# The tool installed no unit and worked without systemd, so `needs` does not have that.
