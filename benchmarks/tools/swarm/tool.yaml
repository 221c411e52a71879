version: 1
command: docker
setup: [swarm init --advertise-addr 127.0.0.1]
# These are the commands that `outlast init` was given.
verbs:
  create: service create --name ${{ name }} --no-resolve-image --init --mount type=volume,src=${{ name }},dst=/data outlast/busybox sleep 86400
  status: service ps ${{ name }}
  destroy: service rm ${{ name }}
# For a new instance, its containers were in this state, and `status` exited 0 and said this.
works:
- container: running
- command:
    verb: status
    matches: (?<!not )\bRunning\b
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote no file that is meant to last, so there is no `state`.
# No file that Outlast can read gained an entry for each instance.
registry: none
# Each container of an instance had this label.
containers:
  labels:
    com.docker.swarm.service.name: ${{ name }}
# The tool installed no unit and worked without systemd, so `needs` does not have that.
