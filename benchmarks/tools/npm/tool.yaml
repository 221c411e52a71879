version: 1
command: npm
# These are the commands that `outlast init` was given. Those with `stand-in: true` seem to be your own and not the
# tool, so they get no faults. They may be run twice, so `mkdir` has -p and `rm` has -f.
verbs:
  create:
    commands:
    - run: ${{ fixture }}/make_package.sh ${{ name }}
      stand-in: true
    - install --global --offline --no-audit --prefix ${{ home }}/.local ${{ home }}/packages/${{ name }}.tgz
  status: ls --global --prefix ${{ home }}/.local ${{ name }}
  destroy: uninstall --global --offline --no-audit --prefix ${{ home }}/.local ${{ name }}
  works:
    run: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
# For a new instance, the command of --works exited 0, and `status` exited 0.
works:
- command:
    verb: works
- command:
    verb: status
# After a reboot, the instance came to work by itself.
autostart: true
# The commands wrote here.
state: [~/.local/lib, ~/packages]
# Going by their names and by how they change, these are not state, but caches.
ignore: [~/.npm]
# Each `create` made an entry here, and `destroy` removed it.
registry:
  file: ~/.local/lib/node_modules/${{ name }}/package.json
  format: json
# No instance had a Docker container of its own, so there is no `containers`.
# The tool installed no unit and worked without systemd, so `needs` does not have that.
