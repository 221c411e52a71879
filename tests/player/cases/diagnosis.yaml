- case: killed for memory
  do:
    # Docker can miss the kernel's word of the kill if the container ends in the same instant.
    - shell: |
        docker run --label toy=${{ name }} --network none -m 8m --memory-swap 8m outlast/busybox \
          sh -c 'tail /dev/zero; code=$?; sleep 1; exit $code' || true
  expect: [container: {id: fails, state: running}]
  gives: failed at container
  says: ['was killed for memory \(limit 8 MiB\)', exited with code 137]
- case: restarting in a loop
  do:
    - shell: |
        id=$(docker run -d --label toy=${{ name }} --network none --restart always outlast/busybox sleep 0.2)
        until [ "$(docker inspect -f '{{.RestartCount}}' $id)" -gt 1 ]; do sleep 0.1; done
  expect: [container: {id: fails, state: running, stays: 10s}]
  gives: failed at container
  says: [is restarting in a loop]
- case: renamed
  given: [tool: create]
  do: [tool: status, run: "docker rename toy-${{ name }} elsewhere", tool: status]
  expect: [container: {id: fails, named: toy-*}]
  gives: failed at container
  says: [was renamed to elsewhere, "first changed by `run: docker rename"]
- case: everything cleaned up
  given: [tool: create]
  do: [tool: destroy, remove-file: ~/.toy]
  expect: [container: {id: fails, state: preserved}]
  gives: failed at container
  says: [everything was cleaned up, 'container toy-\w+ was removed']
- case: processes gone while the container lives
  given:
    - tool: create
    - shell: |
        sleep 4242 >/dev/null 2>&1 &
        docker exec -d toy-${{ name }} sleep 4343
        until docker top toy-${{ name }} | grep -q 4343; do sleep 0.05; done
  do: [run: pkill -f ^sleep.4.4.$, shell: while pgrep -f ^sleep.4.4.$; do sleep 0.05; done]
  expect: [process: {id: fails, matches: sleep 4343, in-container: true}]
  gives: failed at process
  says: ['process \d+ \(sleep 4242\) is gone while the container lives', "`sleep 4343` is gone while the container"]
- case: the engine is unreachable
  given: [tool: create]
  do: [run: pkill -KILL -x dockerd]
  expect: [registry-entry: preserved, container: {id: unsure, state: absent}]
  gives: inconclusive at container
  says: ['diagnosis:\n.*the Docker engine is unreachable']
- case: replaced under its name
  given: [tool: create]
  do: [tool: destroy, tool: create]
  expect: [container: {id: fails, state: preserved}]
  gives: failed at container
  says: [was removed and another was made under its name, "first changed by `tool: destroy`"]
- case: what the scenario's own faults did is no finding
  given: [tool: create, shell: "exec >/dev/null 2>&1; sleep 4242 & until pgrep -xf 'sleep 4242'; do :; done"]
  do: [rename-container: elsewhere, kill-container, kill-process: ^sleep 4242$, stop-engine]
  expect: [file: {id: fails, path: missing}]
  gives: failed at file
  says: ['~/missing: it is not there']
  never-says: ["diagnosis:"]
- case: the step that made an entry is not blamed for its still being there
  given: [tool: register]
  expect: [registry-entry: {id: fails, state: absent}]
  gives: failed at registry-entry
  says: [the registry entry of \S+ is still there]
  never-says: [changed by]
- case: a step is not blamed for what a daemon did meanwhile
  given: [tool: register, shell: "(until [ -e go ]; do sleep 0.05; done; rm -r .toy; sleep 99) >/dev/null 2>&1 &"]
  do: [shell: "touch go; while [ -e .toy ]; do sleep 0.05; done"]
  expect: [registry-entry: {id: fails, state: preserved}]
  gives: failed at registry-entry
  says: [first changed during .* something else]
- case: a change that was undone is not the cause
  given: [tool: register]
  do: [run: mv .toy away, run: mv away .toy, run: rm -r .toy]
  expect: [registry-entry: {id: fails, state: preserved}]
  gives: failed at registry-entry
  says: ["first changed by `run: rm -r"]
