version: 1
command: lxc-create
# These are the commands that `outlast init` was given.
verbs:
  create: -n ${{ name }} -t busybox
  status:
    run: lxc-info -n ${{ name }}
  destroy:
    run: lxc-destroy -n ${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [/var/lib/lxc]
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: /var/lib/lxc/${{ name }}/config
  format: env
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
