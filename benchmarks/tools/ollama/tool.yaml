version: 1
command: ollama
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create:
    commands:
    - run: ${{ fixture }}/make_model.py ${{ name }}
      stand-in: true
    - create models.invalid/test/${{ name }} -f ${{ home }}/sources/${{ name }}/Modelfile
  status: show models.invalid/test/${{ name }}
  destroy: rm models.invalid/test/${{ name }}
# For a new instance, `status` exited 0.
works:
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.ollama, ~/sources]
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/.ollama/models/manifests/models.invalid/test/${{ name }}/latest
  format: json
# No instance had a Docker container of its own, so there is no `containers`.
# A command with `ready` stayed in the foreground, and printed those words as it came up.
boot:
- args: serve
  ready: Listening on
# The tool installed no unit and worked without systemd, so `needs` does not have that.
