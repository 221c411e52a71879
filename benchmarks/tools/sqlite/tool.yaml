version: 1
command: sqlite3
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create: ${{ name }}.db 'create table if not exists notes (text)'
  status: ${{ name }}.db 'select count(*) from notes'
  destroy:
    run: rm -f ${{ name }}.db ${{ name }}.db-journal
    stand-in: true
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# `get` printed each value that `put` stored.
data:
  put: ${{ name }}.db 'insert into notes values ('"'"'${{ value }}'"'"')'
  get: ${{ name }}.db 'select text from notes'
# The commands wrote here.
state: ['~/${{ name }}.db']
# No file that Outlast can read gained an entry for each instance.
registry: none
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
