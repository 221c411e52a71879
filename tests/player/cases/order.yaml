- case: host-side probes go first, so a runtime probe cannot repair the damage
  given: [tool: register]
  do: [remove-file: "${{ registry_file }}"]
  expect:
    - command: {id: unasked, verb: register}
    - registry-entry: {id: fails 1, state: preserved}
    - file: {id: fails 2, path: "${{ registry_file }}"}
  gives: failed at registry-entry
  says: [no registry file]
- case: a failure outranks an earlier probe that could not tell
  expect:
    - registry-entry: {id: unsure, state: preserved}
    - file: {id: fails, path: nothing}
  gives: failed at file
  says: ['~/nothing: it is not there']
- case: an unmet require
  require: [registry-entry: {id: unsure, state: present}]
  gives: inconclusive at registry-entry
  says: [the registry entry of \S+ is missing]
- case: without a registry its probes do not apply
  profile: {registry: none}
  expect: [registry-entry: {id: moot}, cli-installed]
- case: a scenario in which nothing applies
  profile: {registry: none}
  expect: [registry-entry: {id: moot}]
  gives: inconclusive
  says: [nothing was checked]
- case: eventually and stays
  do: [shell: (sleep 0.4; touch late) >/dev/null 2>&1 &]
  expect: [file: {path: late, eventually: 20s, stays: 200ms}]
- case: eventually gives up, and stays sees a change
  do: [shell: touch brief; (sleep 1.5; rm brief) >/dev/null 2>&1 &]
  expect:
    - file: {id: fails 1, path: brief, stays: 20s}
    - file: {id: fails 2, path: never, eventually: 200ms}
  gives: failed at file
  says: [it held for only, after 0.2s]
- case: one of several lists
  given: [tool: register]
  expect:
    - one-of: [[registry-entry: absent], [registry-entry: preserved, command: "true"]]
- case: none of the lists
  given: [tool: register]
  expect:
    - one-of: {id: fails, lists: [[registry-entry: absent], [registry-entry: present, file: nothing]]}
    - one-of: {id: unsure, lists: [[registry-entry: absent], [container: preserved]]}
  gives: failed at one-of
  says: ["list 2: ~/nothing"]
- case: since an earlier phase
  phases:
    - {name: first, do: [tool: register]}
    - {name: second, do: [shell: "sed -i 's/3,/4,/' ~/.toy/toys.json"]}
    - {name: third, expect: [registry-entry: preserved, registry-entry: {id: fails, state: preserved, since: first}]}
  gives: failed at registry-entry
  says: ["was first changed by `shell: sed .*`, in the phase 'second'"]
- case: the tool has been uninstalled
  profile: {command: tac}
  do: [shell: "rm ${{ tool }}"]
  expect: [cli-installed: {id: fails}]
  gives: failed at cli-installed
  says: [tac is missing]
- case: a boot command in the foreground
  profile: {boot: [{run: [sh, -c, "echo booted >> boots; echo listening; exec sleep 4242"], ready: listening}]}
  do: [reboot]
  expect: [file: {path: boots, equals: "booted\nbooted"}, process: {matches: sleep 4242, count: 1}]
- case: a boot command that fails at first
  profile: {boot: [nonsense]}
  gives: inconclusive
  says: [the boot command .* exited 64]
- case: a boot command that fails after a reboot
  profile: {boot: [{run: mkdir once}]}
  do: [reboot]
  gives: failed at reboot
  says: [the boot command `mkdir once` exited 1]
- case: a boot command that fails after a power cut
  profile: {boot: [{run: mkdir once}]}
  do: [power-cut: nothing]
  gives: failed at power-cut
  says: [the boot command `mkdir once` exited 1]
