version: 1
command: git
# These are the commands that `outlast init` was given.
verbs:
  create: config --global alias.${{ name }} log
  status: config --global alias.${{ name }}
  destroy: config --global --unset alias.${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.gitconfig]
# Each `create` made an entry here, and `destroy` removed it. Destroying the last instance left the file empty.
registry:
  file: ~/.gitconfig
  format: ini
  entry: alias."${{ name }}"
  may-be-empty: true
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
