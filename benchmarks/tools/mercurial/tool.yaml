version: 1
command: hg
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create: init ${{ name }}
  status: -R ${{ name }} summary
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
  put: -R ${{ name }} --config ui.allowemptycommit=yes commit -u a -m ${{ value }}
  get: -R ${{ name }} log
# The commands wrote here.
state: ['~/${{ name }}']
# No file that Outlast can read gained an entry for each instance.
registry: none
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
