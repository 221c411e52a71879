version: 1
command: docker
# These are the commands that `outlast init` was given.
verbs:
  create: context create ${{ name }} --docker host=unix:///run/${{ name }}.sock
  status: context inspect ${{ name }}
  destroy: context rm ${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.docker]
# No file that Outlast can read gained an entry for each instance.
registry: none
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
