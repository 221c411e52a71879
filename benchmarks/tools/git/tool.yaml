version: 1
command: git
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create:
    commands:
    - init -q --template= ${{ name }}
    - -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m start
  status: -C ${{ name }} log --oneline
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
  put: -C ${{ name }} -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m ${{ value }}
  get: -C ${{ name }} log --format=%s
# The commands wrote here.
state: ['~/${{ name }}']
# Going by their names and by how they change, these are not state, but logs.
ignore: ['~/${{ name }}/.git/logs']
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/${{ name }}/.git/config
  format: ini
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
