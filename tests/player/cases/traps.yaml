- case: a call fails before or after the engine acts, and faults stack
  do:
    - break-api: {call: POST /volumes/create, nth: 2, message: no luck}
    - break-api: {call: POST /volumes/create, nth: 3, when: after, status: 503}
    - run: docker volume create first
    - run: {id: second, command: docker volume create second, exit: 1}
    - run: {command: docker volume create third, exit: 1}
    - run: docker volume create fourth
    - run: docker volume ls -q
  expect:
    - output: {of: second, contains: no luck}
    - output: {equals: "first\nfourth\nthird"}
- case: probes and steps get past a proxy that fails everything
  given: [tool: create]
  do: [break-api: {call: "*", onward: true}, tool: {verb: status, exit: nonzero}, kill-container, start-container]
  expect: [container: running, command: {run: "true", in-container: true}]
- case: exec, attach, logs and events stream through the proxy
  do:
    - break-api: {call: GET /never, required: false}
    - shell: {script: docker events --since 0 --filter event=exec_die > events, background: true}
    - tool: create
    - shell:
        within: 60s
        script: |
          head -c 3000000 /dev/urandom > data
          docker exec -i toy-${{ name }} cat < data | cmp - data
          docker run -i --name piped --network none outlast/busybox cat < data | cmp - data
          docker run -d --name talker --network none outlast/busybox sh -c 'echo one; sleep 0.3; echo two'
          test "$(docker logs -f talker | xargs)" = "one two"
          docker cp data toy-${{ name }}:/data; docker exec toy-${{ name }} cat /data | cmp - data
  expect: [file: {path: events, contains: exec_die, eventually: 10s}]
- case: a race made on purpose
  do:
    - break-api: {id: gate, call: POST /volumes/create, action: hold}
    - shell: {id: a, script: docker volume create aa; echo a >> order, background: true}
    - wait: gate
    - shell: docker volume create bb; echo b >> order
    - lift: gate
    - wait: a
  expect: [file: {path: order, equals: "b\na"}]
- case: a trap that is never triggered
  do: [break-api: POST /never, tool: status]
  gives: inconclusive
  says: [never triggered the trap on POST /never]
- case: a probe does not count as walking into a trap
  do: [break-api: GET /containers/json]
  expect: [command: {verb: status}]
  gives: inconclusive
  says: [the tool never triggered the trap on GET /containers/json]
- case: a failure means nothing if the trap was missed
  do: [break-api: POST /never, tool: {verb: status, exit: nonzero}]
  gives: inconclusive at tool
  says: [so this may mean nothing]
- case: a proxy that cannot be set up
  do: [shell: chattr +i /outlast, break-api: "*"]
  gives: inconclusive at break-api
  says: [Operation not permitted]
- case: a command that ends before the trap
  do: [break-api: {id: gate, call: POST /never, action: hold}, tool: {verb: status, background: true}, wait: gate]
  gives: inconclusive at wait
  says: [the tool never triggered the trap on POST /never]
- case: shims fail, print junk, hold pipes and hang, and pass other calls
  phases:
    - name: stacked
      do:
        - shim: {id: failing, program: helper, args: ^fail, exit: 7, stderr: boom}
        - shim: {program: helper, args: ^junk, action: junk}
        - shim: {id: stuck, program: helper, args: ^hang, action: hang}
        - shim: {program: helper, args: ^pipes, action: hold-pipes}
        - run: {id: fail, command: helper fail, exit: 7}
        - run: {id: junk, command: helper junk}
        - run: {id: pipes, command: helper pipes}
        - run: {id: other, command: helper other}
        - run: {id: hang, command: helper hang, background: true}
        - wait: stuck
      expect:
        - output: {of: fail, equals: boom, stream: stderr}
        - output: {of: junk, lacks: helped, empty: false}
        - output: {of: pipes, equals: helped pipes}
        - output: {of: other, equals: helped other}
        - process: helper pipes
        - process: {matches: helper hang, stays: 200ms}
    - name: lifted
      do: [lift: failing, run: helper fail, lift: stuck, wait: hang]
      expect: [output: {equals: helped hang}]
    - name: rebooted
      do: [reboot, run: helper junk]
      expect: [output: {lacks: helped}, command: {run: helper junk, equals: helped junk}]
- case: a shim that is never run
  do: [shim: {program: helper, args: never}, run: helper other]
  gives: inconclusive
  says: [the tool never triggered the shim on helper]
- case: no program to shim
  do: [shim: no-such-program]
  gives: inconclusive at shim
  says: [there is no no-such-program on the tool's PATH to put a shim before]
- case: interrupted at a line
  do:
    - shell:
        script: trap 'echo caught; exit 9' INT; echo ready; while :; do sleep 0.05; done
        interrupt: {by: INT, output: ^ready}
        exit: 9
  expect: [output: caught]
- case: interrupted at an API call
  do:
    - run: {command: docker volume create before, interrupt: {by: KILL, api: POST /volumes/create}}
    - run: {command: docker volume create after, interrupt: {by: KILL, api: POST /volumes/create, when: after}}
  expect: [command: {run: docker volume ls -q, equals: after}]
- case: interrupted at the Nth change, counted across children
  do:
    - shell: {script: "for n in 1 2 3; do /bin/echo $n > w.$n; /bin/echo $n > other; done", interrupt: {by: KILL, write: w.*, nth: 2}}
    - shell: {script: touch a b; mv a r.1; mv b r.2, interrupt: {by: KILL, rename: ~/r.*, nth: 2}}
    - shell: {script: rm other; rm r.1, interrupt: {by: KILL, unlink: r.*}}
    - shell: {script: echo x > new; echo x > w.1, interrupt: {by: KILL, truncate: "*"}}
  expect:
    - file: {path: w.1, equals: "1"}
    - file: {path: w.2, empty: true}
    - file: {path: w.3, state: absent}
    - file: r.1
    - file: b
    - file: {path: other, state: absent}
    - file: {path: new, equals: x}
- case: the power and the disk fail in the middle of a command
  do:
    - shell: {script: echo new > draft; mv draft final, interrupt: {by: power-cut, rename: final}}
    - shell: {script: /bin/echo 1 > one; /bin/echo 2 > two, exit: nonzero, interrupt: {by: fill-disk, write: two}}
  expect:
    - file: {path: draft, empty: true}
    - file: {path: final, state: absent}
    - file: {path: one, equals: "1"}
    - output: No space left
- case: a point that is never reached
  do: [tool: {verb: register, interrupt: {by: KILL, rename: "${{ registry_file }}", nth: 2}}]
  gives: inconclusive at tool
  says: [without reaching the point]
- case: a verb is recorded
  do: [record: create]
  expect: [registry-entry]
  says: [^6 calls]
- case: a verb that fails is not recorded
  profile: {verbs: {create: nonsense}}
  do: [record: create]
  gives: failed at record
  says: ['`toy nonsense` exited 64']
- case: a command is struck at a folder, a link and an openat2, and not at a folder that is already there
  given: [shell: mkdir old; echo kept > file]
  do:
    - shell: {script: mkdir -p old new; touch late, interrupt: {by: KILL, mkdir: "~/*"}}
    - shell: {script: rmdir old, interrupt: {by: KILL, rmdir: ~/old}}
    - shell: {script: ln file hard, interrupt: {by: KILL, link: ~/hard}}
    - shell: {script: ln -s file soft, interrupt: {by: KILL, symlink: ~/soft}}
    - shell:
        script: python3 -c 'import ctypes, struct; ctypes.CDLL(None).syscall(437, -100, b"file", struct.pack("3Q", 0o1001, 0, 0), 24)'
        interrupt: {by: KILL, truncate: ~/file}
  expect: [command: {run: ls, equals: "file\nold"}, file: {path: file, equals: kept}]
  says: ["struck by KILL at `mkdir \\S*/new`"]
- case: an answer is lost after the engine has acted, and a helper works but prints junk
  do:
    - break-api: {call: POST /volumes/create, when: after, action: drop}
    - run: {command: docker volume create made, exit: 1}
    - shim: {program: tee, action: junk, run-first: true}
    - shell: echo real | tee copy
  expect:
    - output: {contains: not the answer, lacks: real}
    - file: {path: copy, equals: real}
    - census: {of: volumes, least: 1, most: 1}
- case: a verb is held at a chosen point while another verb runs
  do: [race: {verb: register, at: {rename: ~/.toy/toys.json}, rival: "${{ name }}", rival-verb: status, exit: any}]
  expect: [registry-entry: present]
  says: [the second run ended while the first was held]
