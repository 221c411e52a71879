# Each trial's steps come after a neighbour has been made and given data, and then the instance unless the verb makes it.
trials:
  reboot: [reboot]
  crash: [power-cut: nothing]
  engine-restart: [restart-engine]
  destroy: [tool: destroy]
  cut-after-create: [tool: create, power-cut]
  worse-cut-after-create: [tool: create, power-cut: everything]
  cut-after-destroy: [tool: destroy, power-cut]
  killed-create: [tool: {verb: create, interrupt: {by: KILL, halfway: true}}]
  killed-start: [tool: {verb: start, interrupt: {by: KILL, write: "~/.slots/*"}}]
  killed-upgrade: [tool: {verb: upgrade, interrupt: {by: KILL, halfway: true}}]
  cut-with-a-draft:
    - tool: {verb: create, interrupt: {by: power-cut, lose: everything, rename: /var/lib/containers/*/layers.json, nth: 3}}
  create-overtakes-destroy:
    - race: {verb: destroy, rival-verb: create, rival: "${{ name }}r", at: {rmdir: /var/lib/postgresql/*}, exit: any}
  cut-after-start: [reboot, tool: {id: verb, verb: start}, power-cut]
  worse-cut-after-upgrade: [tool: upgrade, power-cut: everything]
  destroy-overtakes-create: [race: {verb: create, rival-verb: destroy, same-instance: true, before: first-write, exit: any}]
  full-disk: [fill-disk: {id: full}, tool: {verb: create, exit: any}, lift: full]

# For each tool, or tool@build, these are its trials and what the judge says of each: `promise/subject` for a breach,
# with `?` in front for a question. A last `...` stands for any more.
records:
  ledger:
    reboot: []
    destroy: []
    cut-after-create: []
    worse-cut-after-create: []
    killed-create: []
    cut-after-destroy: []
    destroy-overtakes-create: []
  slots: {reboot: [], destroy: [], cut-after-create: [], worse-cut-after-create: [], killed-create: [], killed-start: []}
  waldb: {reboot: [], crash: [], destroy: [], cut-after-create: [], worse-cut-after-create: []}
  boxctl:
    reboot: []
    engine-restart: []
    destroy: []
    cut-after-create: []
    worse-cut-after-create: []
    killed-create: []
    killed-upgrade: []
    worse-cut-after-upgrade: []
    full-disk: []
  boxctl@wipes-registry: {reboot: [entry/the registry entry of NAME, ...]}
  boxctl@no-fsync: {cut-after-destroy: [entry/the registry ~/.boxctl/boxes.json, ...]}
  boxctl@unsynced-onboarding: {cut-after-create: [finished/~/.boxctl/onboarding/NAME.json]}
  boxctl@recovery-drops-a-record: {reboot: [neighbour/~/.boxctl/onboarding/NAME.json]}
  boxctl@leaks-volumes: {destroy: [destroy/the volume boxctl-NAME-*]}
  boxctl@stale-lock: {killed-create: [rerun/the verb, ...]}
  boxctl@ignores-full-disk: {full-disk: [result/the registry entry of NAME, ...]}
  boxctl@no-restart-policy: {reboot: [recovers/the instance, recovers/the neighbour]}
  git:
    reboot: []
    killed-create: ["?census/~/NAME/.git/description", ...]
    cut-after-create: [works/the instance, finished/~/NAME/.git/*, ...]
  sqlite: {reboot: [], cut-after-create: [], worse-cut-after-create: [], killed-create: []}
  supervisor: {reboot: [], crash: []}
  compose: {reboot: [], destroy: [], killed-create: []}
  pm2: {reboot: [], destroy: [], cut-after-create: [neighbour/the registry entry of NAME, ...]}
  podman: {reboot: [], destroy: [], cut-with-a-draft: ["?*", ...], cut-after-start: []}
  pg-cluster: {reboot: [], create-overtakes-destroy: []}
