- case: the previous release makes the instance, and the new one takes over
  profile: {command: sh, builds: {previous: bash}, verbs: {create: -c true}}
  given: [tool: create]
  do: [upgrade-tool]
  says: [from \S+/bash to \S+/sh]
- case: a previous release that has not run leaves nothing to upgrade
  profile: {command: sh, builds: {previous: bash}}
  do: [upgrade-tool]
  gives: inconclusive at upgrade-tool
  says: [has written nothing to upgrade]
