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
