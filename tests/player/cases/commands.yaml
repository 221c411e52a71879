- case: values are data, wherever they stand
  vars: {odd: "a b; touch hacked 'q' \"d\" $(touch hacked) *"}
  do:
    - tool: {id: split, verb: args, args: "one 'two words' ${{ odd }} ~/x"}
    - shell:
        id: quoted
        script: |
          # it's a comment
          printf '<%s>' ${{ odd }} "x ${{ odd }}" 'y ${{ odd }}' "$(printf %s ${{ odd }})"
          cat <<END
          z ${{ odd }}
          END
    - run: {id: line, command: "printf {%s} ${{ odd }}"}
  expect:
    - output: {of: split, equals: "[one][two words][${{ odd }}][${{ home }}/x]"}
    - output: {of: quoted, equals: "<${{ odd }}><x ${{ odd }}><y ${{ odd }}><${{ odd }}>z ${{ odd }}"}
    - output: {of: line, equals: "{${{ odd }}}", matches: "^{${{ odd }}}$"}
    - file: {path: hacked, state: absent}
- case: environment, input, folder, helpers and builds
  do:
    - shell: {id: env, script: env; pwd; cat, env: {TOY_MOOD: null, EXTRA: "1.10"}, stdin: typed, cwd: /etc}
    - run: {id: helper, command: helper me}
    - tool: {id: older, verb: status, build: older}
    - tool: {id: seed, verb: seed}
  expect:
    - output:
        of: env
        matches: [^EXTRA=1\.10$, "^HOME=${{ home }}$", "^TOY_STATE=${{ home }}/.toy$", ^DOCKER_HOST=, ^/etc\ntyped]
        lacks: [TOY_MOOD, PYTEST_CURRENT_TEST]
    - output: {of: helper, equals: helped me}
    - output: {of: older, equals: the older build}
    - output: {of: seed, equals: "helped ${{ name }}"}
- case: a captured hint is run as a command line, with the tool's name meaning the tool
  do:
    - shell: {script: "echo 'try: toy args \"a b\" c;d'; echo 8123 >&2", capture: {hint: "try: (.*)", port: '^\d+$'}}
    - run: ${{ hint }}
  expect:
    - output: {equals: "[a b][c;d]"}
    - port: {port: "${{ port }}", state: free}
- case: nothing to capture
  do: [shell: {script: echo hello, capture: {hint: "try: (.*)"}}]
  gives: failed at shell
  says: [nothing in the output matches]
- case: exits that are accepted
  do:
    - shell: {script: exit 3, exit: 3}
    - shell: {script: exit 4, exit: [0, 4]}
    - shell: {script: exit 5, exit: nonzero}
    - shell: {script: exit 6, exit: any}
    - run: {command: no-such-program, exit: 127}
- case: a wrong exit
  do: [tool: {args: nonsense}]
  gives: failed at tool
  says: ["expected: exit 0", "observed: exited 64"]
- case: a wrong exit during set-up
  given: [tool: {args: nonsense}]
  gives: inconclusive at tool
  says: ['`toy nonsense` exited 64']
- case: zero is not nonzero
  do: [shell: {script: "true", exit: nonzero}]
  gives: failed at shell
  says: ['`sh -ec true` exited 0']
- case: 127 is not any
  do: [run: {command: no-such-program, exit: any}]
  gives: failed at run
  says: ['`no-such-program` exited 127']
- case: 126 is any from a verb that meets a fault, as it is from a container that cannot start
  profile: {verbs: {launch: {run: [sh, -c, "/bin/echo x > ~/.toy/a && /bin/echo x > ~/.toy/b || exit 126"]}}}
  given: [run: mkdir -p ~/.toy]
  do:
    - tool: {id: struck, verb: launch, interrupt: {by: fill-disk, create: ~/.toy/b}}
    - tool: {verb: launch, exit: nonzero}
    - lift: struck
    - tool: launch
  expect: [output: {of: struck, exit: 126}]
- case: 126 is not any from a verb that meets none
  profile: {verbs: {launch: {run: [sh, -c, exit 126]}}}
  do: [tool: {verb: launch, exit: any}]
  gives: failed at tool
  says: [exited 126]
- case: a tool that cannot start does not pass by meeting a fault
  profile: {verbs: {status: {run: [no-such-program]}}}
  do: [hold-port: 8123, tool: {verb: status, exit: any}]
  gives: inconclusive
  says: ['`status` was never seen to work: it exited 127']
- case: a crash is not nonzero
  do: [shell: {script: kill -SEGV $$, exit: nonzero}]
  gives: failed at shell
  says: [killed by SIGSEGV]
- case: a daemon that holds the pipes is not waited for, and lives on
  do: [shell: setsid sleep 4242 &]
  expect:
    - process: {matches: ^sleep 4242, stays: 300ms, eventually: 5s}
- case: held pipes break the promise of within
  do: [shell: {script: setsid sleep 4242 &, within: 1s}]
  gives: failed at shell
  says: ['an output pipe was held by process \d+ \(sleep 4242\)']
- case: a command that never returns
  do: [shell: {script: echo begun; sleep 4242, timeout: 500ms}]
  gives: failed at shell
  says: [did not return within 0.5s, '\| begun']
- case: background commands
  do:
    - shell: {id: late, script: "until [ -e go ]; do sleep 0.02; done; echo late; exit 2", background: true, exit: 2}
    - wait: {for: late, timeout: 100ms, required: false}
    - shell: touch go
    - wait: late
  expect: [output: {equals: late}]
- case: wait judges the exit
  do: [shell: {script: exit 2, background: true}, wait]
  gives: failed at wait
  says: ['`sh -ec ''exit 2''` exited 2']
- case: a background command that could not start, and that no wait judges
  do: [run: {command: no-such-program, background: true}, wait: {required: false}]
  gives: inconclusive
  says: [the background command `no-such-program` exited 127]
- case: wait is bounded
  do: [shell: {script: sleep 4242, background: true}, wait: {timeout: 200ms}]
  gives: failed at wait
  says: [within 0.2s of the wait]
- case: output that holds
  do:
    - shell: |
        printf '\033[31m{"a": {"n": 3, "ok": true, "s": "no"}}\033[0m\n'; echo warning >&2
  expect:
    - output: warning
    - output: {json: {a.n: 3, a.ok: true, a.s: no, a.missing: null}, lacks: warning}
    - output: {stream: stderr, equals: warning, empty: false, lacks-match: '^\{'}
- case: output that does not hold
  do: [shell: "echo '{\"n\": 3}'; echo warning >&2"]
  expect:
    - output: {id: fails 1, contains: absent}
    - output: {id: fails 2, lacks: warning}
    - output: {id: fails 3, matches: ^arn}
    - output: {id: fails 4, lacks-match: "w.*g"}
    - output: {id: fails 5, equals: n}
    - output: {id: fails 6, empty: true}
    - output: {id: fails 7, json: {n: 4}}
    - output: {id: fails 8, stream: stderr, json: {n: 3}}
    - output: {id: fails 9, stream: stdout, contains: warning}
  gives: failed at output
  says: [lacks 'absent', contains 'warning', has n = 3, stderr is not JSON]
- case: absence is not concluded from output that was cut
  do: [shell: echo first; seq 400000; echo needle; seq 400000; echo last]
  expect:
    - output: {contains: [first, last]}
    - output: {id: unsure 1, lacks: needle}
    - output: {id: unsure 2, contains: needle}
  gives: inconclusive at output
  says: [too long to keep whole]
- case: absence is not concluded while the command runs
  do: [shell: {script: "echo '{\"n\": 1}'; sleep 4242; echo needle", background: true}]
  expect:
    - records: {any: {n: 1}, eventually: 20s}
    - output: {id: unsure 1, lacks: needle}
    - output: {id: unsure 2, equals: '{"n": 1}'}
    - records: {id: unsure 3, none: {n: 2}}
    - records: {id: unsure 4, count: 1}
  gives: inconclusive at output
  says: [the command is still running]
- case: the command probe
  given: [tool: create]
  expect:
    - command: "true"
    - command: {shell: echo hi; exit 3, exit: 3, equals: hi}
    - command: {verb: status, equals: running}
    - command: {run: cat /proc/1/cmdline, in-container: true, contains: "86400"}
- case: a runtime probe that fails stops the next
  expect:
    - command: {id: fails, run: echo hi, contains: bye}
    - command: {id: unasked, run: "true"}
  gives: failed at command
  says: [the output lacks 'bye']
- case: nothing can be run in a stopped container
  given: [tool: create, stop-container]
  expect: [command: {id: fails, run: "false", in-container: true, exit: nonzero}]
  gives: failed at command
  says: [so nothing can be run in it]
