- case: the container steps
  phases:
    - name: create
      do: [tool: {verb: create, args: --memory 32m --cpus 0.5}]
      expect:
        - container: {state: running, count: 1, named: toy-*, limits: {memory: 32m, cpus: 0.5, pids: 0}, restarts: 0}
        - container: {state: absent, role: other}
        - process: {matches: sleep 86400$, in-container: true}
    - {name: pause, do: [pause-container: {id: ice}], expect: [container: paused]}
    - {name: thaw, do: [lift: ice], expect: [container: {state: running, stays: 200ms}]}
    - {name: stop, do: [stop-container], expect: [container: stopped, container: preserved]}
    - {name: start, do: [start-container: main], expect: [container: running]}
    - {name: kill, do: [kill-container], expect: [container: stopped]}
    - name: rename
      do: [rename-container: "spare-${{ name }}"]
      expect: [container: {state: preserved, matching: toy-*, fields: [limits]}, container: {named: spare-*}]
    - name: clone
      do: [clone-container: {suffix: -twin, start: true}]
      expect: [container: {count: 2, limits: {memory: 32m}}, container: {state: running, matching: "*-twin"}]
    - {name: remove, do: [remove-container], expect: [container: absent]}
- case: containers that do not hold
  given: [tool: create]
  do: [shell: "docker update --cpus 1 toy-${{ name }}", stop-container]
  expect:
    - container: {id: fails 1, state: running}
    - container: {id: fails 2, state: absent}
    - container: {id: fails 3, count: 2}
    - container: {id: fails 4, named: other-*}
    - container: {id: fails 5, limits: {cpus: 2}}
    - container: {id: fails 6, restarts: 1}
    - container: {id: fails 7, state: preserved, fields: [limits]}
    - container: {id: fails 8, state: stopped, role: other}
    - container: {id: unsure, state: preserved, role: other}
  gives: failed at container
  never-says: [exited with code]
  says: ["the container was first changed by `stop-container`"]
- case: a look-alike is not the container
  given: [tool: create]
  do:
    - rename-container: {suffix: -old}
    - clone-container: {to: "toy-${{ name }}", start: true}
    - remove-container: {matching: "*-old"}
  expect: [container: running, container: {id: fails, state: preserved}]
  gives: failed at container
  says: [another id, "first changed by `remove-container"]
  never-says: [was removed]
- case: containers that are picked by name, when one instance's name starts with another's
  profile: {containers: {names: "toy-${{ name }}*"}}
  given: [tool: create, tool: {verb: create, name: "${{ name }}b"}]
  do: [remove-container]
  expect: [container: absent, container: {name: "${{ name }}b", state: preserved, count: 1}]
- case: a container outside the selector is reached only with `anywhere`
  given: [run: docker run -d --init --network none --name sidecar outlast/busybox sleep 999]
  do: [stop-container: {matching: sidecar, anywhere: true}]
  expect:
    - container: {matching: side*, anywhere: true, state: preserved}
    - container: {id: fails, matching: sidecar, anywhere: true, state: running}
    - container: {id: unsure, matching: sidecar, state: absent}
  gives: failed at container
  says: [outside the selector]
- case: a selector that is wrong does not make an instance absent
  profile: {containers: {labels: {misspelt: "${{ name }}"}}}
  given: [tool: create]
  expect: [container: {id: unsure, state: absent}]
  gives: inconclusive at container
  says: [outside the selector misspelt=]
- case: every match must hold
  given: [tool: create, clone-container: {suffix: -twin}]
  expect: [container: {id: fails, state: running}]
  gives: failed at container
  says: [twin is created]
- {case: nothing to stop, do: [stop-container], gives: inconclusive at stop-container, says: [no container matches toy=]}
- case: stopped already
  given: [tool: create, stop-container]
  do: [stop-container]
  gives: inconclusive at stop-container
  says: ['the step would change nothing: \S+ is exited']
- case: nothing to start
  given: [tool: create]
  do: [start-container]
  gives: inconclusive at start-container
  says: ['the step would change nothing: \S+ is running']
- case: nothing to kill
  do: [kill-container]
  gives: inconclusive at kill-container
  says: [no container matches toy=]
- case: nothing to pause
  do: [pause-container]
  gives: inconclusive at pause-container
  says: [no container matches toy=]
- case: nothing to rename
  do: [rename-container: other]
  gives: inconclusive at rename-container
  says: [no container matches toy=]
- case: nothing to clone
  do: [clone-container: other]
  gives: inconclusive at clone-container
  says: [no container matches toy=]
- case: nothing to remove
  do: [remove-container]
  gives: inconclusive at remove-container
  says: [no container matches toy=]
- case: a volume that holds
  given: [tool: {verb: create, args: -v data:/data}, shell: "docker exec toy-${{ name }} sh -c 'echo one > /data/a'"]
  do: [remove-container]
  expect:
    - volume: preserved
    - volume: {matching: data, file: a, equals: one}
    - volume: {file: b, state: absent}
    - volume: {matching: other, state: absent}
    - leftovers
- case: a volume that does not hold
  given:
    - tool: {verb: create, args: -v data:/data}
    - shell: docker exec toy-${{ name }} sh -c 'echo one > /data/a'
  do: [shell: "docker exec toy-${{ name }} sh -c 'echo two > /data/a'"]
  expect:
    - volume: {id: fails 1, state: preserved}
    - volume: {id: fails 2, state: absent}
    - volume: {id: fails 3, file: a, equals: one}
    - volume: {id: fails 4, file: b}
    - volume: {id: fails 5, matching: other}
    - volume: {id: unsure, state: preserved, file: b}
  gives: failed at volume
  says: [the data in data changed, no such volume or file]
