version: 1
command: redis-server
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create:
    commands:
    - run: mkdir -p ${{ home }}/redis/${{ name }}
      stand-in: true
    - --port 0 --unixsocket ${{ home }}/redis/${{ name }}/redis.sock --dir ${{ home }}/redis/${{ name }} --appendonly yes --daemonize yes --pidfile ${{ home }}/redis/${{ name }}/redis.pid --logfile ${{ home }}/redis/${{ name }}/redis.log
  status:
    run: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock ping
  destroy:
    commands:
    - run: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock shutdown nosave
      stand-in: false
    - run: rm -rf ${{ home }}/redis/${{ name }}
      stand-in: true
  start: --port 0 --unixsocket ${{ home }}/redis/${{ name }}/redis.sock --dir ${{ home }}/redis/${{ name }} --appendonly yes --daemonize yes --pidfile ${{ home }}/redis/${{ name }}/redis.pid --logfile ${{ home }}/redis/${{ name }}/redis.log
# For a new instance, a process had its name, and `status` exited 0.
works:
- process: ${{ name }}
- command:
    verb: status
# After a reboot, the instance did not come back by itself.
autostart: false
# `get` printed each value that `put` stored.
data:
  put:
    run: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock set note ${{ value }}
  get:
    run: redis-cli -e -s ${{ home }}/redis/${{ name }}/redis.sock get note
# The commands wrote here.
state: [~/redis]
# Going by their names and by how they change, these are not state, but logs.
ignore: ['~/redis/${{ name }}/redis.log']
# No file that Outlast can read gained an entry for each instance.
registry: none
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
