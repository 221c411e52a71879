# Whose doing: the user's glue, and the calls of a profile's helper. `helper do SCRIPT` runs that script.
- case: no file change of the glue is struck or counted
  profile:
    verbs:
      create:
        commands:
          - {run: [sh, -c, /bin/echo 1 > w.glue], stand-in: true}
          - run: [sh, -c, /bin/echo 2 > w.first; /bin/echo 3 > w.second]
  do: [tool: {verb: create, interrupt: {by: KILL, write: w.*, nth: 2}}]
  expect:
    - file: {path: w.glue, equals: "1"}
    - file: {path: w.first, equals: "2"}
    - file: {path: w.second, empty: true}
- case: a point that only the glue reaches
  profile:
    verbs: {create: {commands: [{run: [sh, -c, mkdir project; echo ready], stand-in: true}, args]}}
  do: [tool: {verb: create, interrupt: {by: KILL, mkdir: project}}]
  gives: inconclusive at tool
  says: [exited 0 without reaching the point]
- case: a line that only the glue prints
  profile:
    verbs: {create: {commands: [{run: [sh, -c, echo ready; sleep 0.3], stand-in: true}, args]}}
  do: [tool: {verb: create, interrupt: {by: KILL, output: ready}}]
  gives: inconclusive at tool
  says: [exited 0 without reaching the point]
- case: the glue goes past the proxy and the shims
  profile:
    verbs:
      create:
        commands:
          - {run: docker volume create glue, stand-in: true}
          - {run: touch touched, stand-in: true}
          - run: docker volume create tool
  do:
    - break-api: POST /volumes/create
    - shim: {program: touch, required: false}
    - tool: {verb: create, exit: 1}
  expect: [file: touched, command: {run: docker volume ls -q, equals: glue}]
- case: half-way is in the tool
  profile:
    verbs:
      create:
        commands: [{run: docker create --name glue outlast/busybox true, stand-in: true}, "create ${{ name }}"]
  do: [tool: {verb: create, interrupt: {by: KILL, halfway: true}}]
  expect: [container: present, registry-entry: absent]
- case: there is no half-way if only the glue changes the state
  profile:
    containers: null
    verbs: {create: {commands: [{run: [sh, -c, "mkdir .toy; echo {} > .toy/toys.json"], stand-in: true}, args]}}
  do: [tool: {verb: create, interrupt: {by: KILL, halfway: true}}]
  gives: inconclusive at tool
  says: [which only a stand-in made]
- case: a secret that the glue writes or passes on is not the tool's leak
  profile:
    verbs: {create: {commands: [{run: [sh, -c, '/bin/echo "$KEY" > login'], stand-in: true}, args]}}
  do: [tool: {verb: create, env: {KEY: "${{ canary }}"}}]
  expect: [file: {path: login, empty: false}, secrets: {in: [files, arguments]}]
- case: a recording has nothing of the glue
  profile:
    verbs:
      create:
        commands:
          - {run: [sh, -c, mkdir .toy; echo 1 > .toy/settings; docker volume create glue], stand-in: true}
          - register ${{ name }}
  do: [record: create]
  says: [^3 calls]
- case: glue that fails is not the tool's failure
  profile: &failing
    verbs: {create: {commands: [args, {run: [sh, -c, echo no such folder; exit 1], stand-in: true}, args]}}
  do: [tool: create]
  gives: inconclusive at tool
  says: [exited 1, a stand-in and not the tool, no such folder]
- case: glue that fails is no failure that a step may accept
  profile: *failing
  do: [tool: {verb: create, exit: any}]
  gives: inconclusive at tool
  says: [a stand-in]
- case: glue that hangs
  profile: {verbs: {create: {commands: [{run: sleep 99, stand-in: true, timeout: 200ms}, args]}}}
  do: [tool: create]
  gives: inconclusive at tool
  says: ["`sleep 99` did not return within 0.2s, but that is a stand-in"]
- case: the tool is still blamed after its glue
  profile: {verbs: {create: {commands: [{run: "true", stand-in: true}, nonsense]}}}
  do: [tool: create]
  gives: failed at tool
  says: [exited 64]
- case: a verb that is all glue is a stand-in
  profile: {verbs: {create: {commands: [{run: "true", stand-in: true}, {run: "false", stand-in: true}]}}}
  do: [tool: create]
  gives: inconclusive at tool
  says: [the fixture's stand-in]
- case: the glue finds room on a full disk, and the tool does not
  profile:
    verbs:
      create:
        commands:
          - {run: [sh, -c, mkdir project && echo 1 > project/settings], stand-in: true}
          - register ${{ name }}
  phases:
    - name: full
      do: [fill-disk: {id: full}, tool: {verb: create, exit: nonzero}]
      expect: [output: No space left, file: {path: project/settings, equals: "1"}, registry-entry: absent]
    - name: room
      do: [lift: full, shell: rm -r project, tool: create]
      expect: [registry-entry: present]
- case: the glue is lent no room that a running command could take
  profile: {verbs: {create: {commands: [{run: mkdir project, stand-in: true}, args]}}}
  do: [run: {command: sleep 99, background: true}, fill-disk, tool: {verb: create, exit: any}]
  gives: inconclusive at tool
  says: [a stand-in, No space left]
- case: only a command that may be glue meets the full disk
  profile: {verbs: {create: {commands: [run: mkdir project, "register ${{ name }}"]}}}
  do: [fill-disk, tool: {verb: create, exit: any}]
  gives: inconclusive at tool
  says: ["only `mkdir project` met the full disk", "`stand-in: true`"]
- case: another program that is said to be the tool's meets the full disk
  profile: {verbs: {create: {commands: [{run: mkdir project, stand-in: false}, "register ${{ name }}"]}}}
  do: [fill-disk, tool: {verb: create, exit: any}]
  expect: [output: No space left]
- case: a power cut takes what the tool did not sync, and nothing that the glue wrote
  profile:
    verbs:
      create:
        commands:
          - run: [sh, -c, echo 1 > before]
          - {run: [sh, -c, mkdir project && echo 2 > project/settings], stand-in: true}
          - run: [sh, -c, echo 3 > after]
  do: [tool: create, power-cut]
  expect:
    - file: {path: before, empty: true}
    - file: {path: project/settings, equals: "2"}
    - file: {path: after, empty: true}
- case: a helper's file changes are not struck or counted, even in a child with no environment
  do:
    - shell:
        script: helper do '/bin/echo 1 > w.1; env -i sh -c "/bin/echo 2 > w.2"; true'; /bin/echo 3 > w.3
        interrupt: {by: KILL, write: w.*}
  expect: [file: {path: w.1, equals: "1"}, file: {path: w.2, equals: "2"}, file: {path: w.3, empty: true}]
- case: a helper goes past the proxy's traps and the shims, even when it execs
  do:
    - break-api: POST /volumes/create
    - shim: {program: touch, required: false}
    - run: helper do 'touch touched; exec docker volume create helper'
    - run: {command: docker volume create tool, exit: 1}
  expect: [file: touched, command: {run: docker volume ls -q, equals: helper}]
- case: a manifest can ask for a helper's calls
  do:
    - break-api: {call: POST /volumes/create, in-helpers: true}
    - shim: {program: touch, in-helpers: true}
    - run: {command: helper do 'docker volume create helper', exit: 1}
    - run: {command: helper do 'touch touched', exit: 1}
    - run: {command: helper do '/bin/echo 1 > w', interrupt: {by: KILL, write: w, in-helpers: true}}
  expect: [file: {path: w, empty: true}]
