version: 1
command: kubectl
# These are the commands that `outlast init` was given.
verbs:
  create: config set-context ${{ name }} --namespace ${{ name }}
  status: config get-contexts ${{ name }}
  destroy: config delete-context ${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.kube]
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/.kube/config
  format: yaml
  entry: contexts[?name=='${{ name }}'] | [0]
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
