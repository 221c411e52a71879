- case: a tool that a fault has not harmed keeps its promises
  profile: {containers: null, verbs: {create: "register ${{ name }}", status: args}}
  given: [tool: create]
  do: [restart-engine]
  expect: [promise: entry, promises]
  says: ["kept: entry$", "kept: status, entry, census, data, recovers$"]
- case: one promise is broken
  profile: {containers: null, verbs: {create: "register ${{ name }}", status: register another}}
  given: [tool: create]
  do: [run: "true"]
  expect: [promise: {id: fails, that: entry}]
  gives: failed at promise
  says: [the registry entry of NAME is gone after `status`]
- case: a story with no step cannot be judged
  expect: [promises: {id: unsure}]
  gives: inconclusive at promises
  says: [no step has run]
- case: a probe that does not apply is no pass outside a contract
  profile: {registry: none, state: null, containers: null}
  expect: [cli-installed, nothing-lost: {id: unsure}]
  gives: inconclusive at nothing-lost
  says: ["no volume; remove it, or give the manifest `contract: {}`"]
- case: a database that writes over a page of its file as it starts is asked about
  profile: &paged
    containers: null
    registry: none
    verbs:
      create: {run: [sh, -c, "mkdir -p .toy; head -c 8192 /dev/urandom > .toy/$0.db; touch /run/up", "${{ name }}"]}
      status: {run: test -e /run/up}
      start: {run: [sh, -c, "head -c 8192 /dev/urandom | dd of=.toy/$0.db bs=$SIZE count=1 $HOW; touch /run/up", "${{ name }}"]}
    env: {SIZE: 4096, HOW: conv=notrunc}
  given: [tool: create]
  do: [reboot]
  expect: [promise: {id: unsure, that: data}]
  gives: inconclusive at promise
  says: [NAME.db was replaced after `start`]
- case: a file of pages that is made anew as it starts is a question
  profile: {<<: *paged, env: {SIZE: 8192, HOW: iflag=fullblock}}
  given: [tool: create]
  do: [reboot]
  expect: [promise: {id: unsure, that: data}]
  gives: inconclusive at promise
  says: [db was replaced]
