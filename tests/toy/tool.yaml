version: 1
command: ./toy
env: {TOY_MOOD: calm, TOY_STATE: ~/.toy}
secrets: [TOY_TOKEN]
helpers: [helper]
builds: {older: ./older}
verbs:
  register: register ${{ name }}
  create: create ${{ name }}
  status: status ${{ name }}
  destroy: destroy ${{ name }}
  args: args
  seed: {run: [./helper, "${{ name }}"]}
state: [~/.toy]
ignore: [~/.toy/*.log]
registry:
  file: ~/.toy/toys.json
  entry: toys."${{ name }}"
  ignore: [seen]
containers:
  labels:
    toy: ${{ name }}
  roles:
    main: {role: main}
    other: {role: other}
