version: 1
command: uv
files: [./make_wheel.py]
verbs:
  create:
    commands:
    - {run: "${{ fixture }}/make_wheel.py ${{ name }}", stand-in: true}
    - tool install --offline --no-index --python /usr/bin/python3 --find-links ${{ home }}/wheels ${{ name }}
  status: tool list
  destroy: tool uninstall ${{ name }}
  use: {run: "sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'"}
works:
- command: {verb: use}
- command: {verb: status, contains: "${{ name }}"}
autostart: true
state: [~/.local/share/uv, ~/wheels]
ignore: [~/.local/share/uv/tools/.lock]
registry: {file: "~/.local/share/uv/tools/${{ name }}/uv-receipt.toml", format: toml}
