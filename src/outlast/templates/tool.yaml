# How Outlast drives TOOL. Change each line to fit, then try `outlast validate` and `outlast run`.
version: 1

# A name on PATH, or a path relative to this file.
command: TOOL

# The arguments after the command. ${{ name }} is an instance name that is new for each scenario.
# The standard contracts need these three, and the tool must ask no questions. For a verb that it lacks,
# `{run: [program, argument]}` starts another program. ${{ fixture }} is this file's folder.
verbs:
  create: create ${{ name }}
  status: status ${{ name }}
  destroy: destroy ${{ name }}

# How an instance comes back after a reboot: by a verb `start`, or by itself. With neither, that is not checked.
# autostart: true

# The probes that hold when an instance really works. By default, its containers run and `status` exits 0.
# works: [container: running, command: {verb: status, contains: healthy}]

# What snapshots watch, and what they leave out. ~ is the tool's own fresh HOME.
state: [~/.TOOL]
# ignore: [~/.TOOL/*.log, ~/.TOOL/*.lock]

# Where the tool records its instances: JSON, YAML, TOML, SQLite and more. If it does not, write `registry: none`
# and take corrupt-registry out of the catalogue.
registry:
  file: ~/.TOOL/registry.json
  entry: instances."${{ name }}"   # JMESPath; leave it out if each instance has a file of its own
  # ignore: [updatedAt]

# The labels that pick out one instance's containers. If the tool sets none, give a pattern as `names`.
containers:
  labels:
    TOOL.name: ${{ name }}

# A disposable host has no network. It has the image outlast/busybox, and those named here are copied to it.
# images: ["alpine:3.20"]
# env: {NO_COLOR: 1}
# secrets: [API_TOKEN]       # passed in from your environment, and redacted everywhere
# boot: [daemon start]       # what the init system would start at each boot
