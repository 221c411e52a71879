version: 1
command: uv
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create:
    commands:
    - run: ${{ fixture }}/make_wheel.py ${{ name }}
      stand-in: true
    - tool install --offline --no-index --python /usr/bin/python3 --find-links ${{ home }}/wheels ${{ name }}
  status: tool list
  destroy: tool uninstall ${{ name }}
  works:
    run: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
# For a new instance, the command of --works exited 0, and `status` exited 0 and said this.
works:
- command:
    verb: works
- command:
    verb: status
    matches: ${{ name }}
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.local/share/uv, ~/wheels]
# Going by their names and by how they change, these are not state, but locks.
ignore: [~/.local/share/uv/tools/.lock]
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/.local/share/uv/tools/${{ name }}/uv-receipt.toml
  format: toml
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
