version: 1
command: micromamba
# These are the commands that `outlast init` was given.
verbs:
  create: create -q -y --offline -r ${{ home }}/mamba -n ${{ name }}
  status: list -r ${{ home }}/mamba -n ${{ name }}
  destroy: env remove -q -y -r ${{ home }}/mamba -n ${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.conda]
# Each `create` made an entry here, and `destroy` removed it. Destroying the last instance left the file empty.
registry:
  file: ~/.conda/environments.txt
  format: text
  entry: ^.*${{ name }}.*
  may-be-empty: true
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
