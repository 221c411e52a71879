- case: killed for memory
  do:
    - shell: docker run --label toy=${{ name }} --network none -m 8m --memory-swap 8m outlast/busybox tail /dev/zero || true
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
  do: [tool: status, rename-container: elsewhere, tool: status]
  expect: [container: {id: fails, named: toy-*}]
  gives: failed at container
  says: [was renamed to elsewhere, "first changed by `rename-container: elsewhere`"]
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
  do: [kill-process: ^sleep 4.4.$]
  expect: [process: {id: fails, matches: sleep 4343, in-container: true}]
  gives: failed at process
  says: ['process \d+ \(sleep 4242\) is gone while the container lives', "`sleep 4343` is gone while the container"]
- case: the engine is unreachable
  given: [tool: create]
  do: [stop-engine]
  expect: [registry-entry: preserved, container: {id: unsure, state: absent}]
  gives: inconclusive at container
  says: ['diagnosis:\n.*the Docker engine is unreachable']
