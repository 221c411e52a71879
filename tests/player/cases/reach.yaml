- case: a power cut reaches state outside HOME, whatever the engine syncs
  profile: {state: /var/lib/toy}
  given: [tool: create]
  do: [shell: mkdir /var/lib/toy; echo new > /var/lib/toy/db, remove-container, power-cut]
  expect: [file: {path: /var/lib/toy/db, empty: true}]
- case: a full disk reaches state outside HOME, and spares the engine
  profile: {state: [/var/lib/toy, /run/toy]}
  phases:
    - {name: given, do: [run: mkdir /var/lib/toy]}
    - name: full
      do: [fill-disk: {id: full}, run: docker run --rm --network none outlast/busybox true]
      expect:
        - command: {shell: /bin/echo x > /var/lib/toy/db, exit: nonzero, contains: No space left}
        - command: {shell: /bin/echo x > ~/db, exit: nonzero, contains: No space left}
    - name: room
      do: [lift: full]
      expect: [command: {shell: echo x > /var/lib/toy/db}]
  says: [/run/toy is in memory]
- case: the tool's own sync, on the host or in a container, makes its writes safe by right
  do:
    - shell: echo one > one; sync
    - shell: echo two > two; docker run --rm --network none outlast/busybox sync
    - shell: echo three > three
    - power-cut
  expect: [file: {path: one, equals: one}, file: {path: two, equals: two}, file: {path: three, empty: true}]
- case: a power cut in a later phase than the verb has nothing at stake
  given: [tool: register]
  do: [power-cut]
  gives: inconclusive at power-cut
  says: ['no write at stake.*`power-cut: nothing`']
- case: a power cut just after a verb that changed no state file has something at stake
  given: [tool: register]
  do: [tool: args, power-cut]
  expect: [registry-entry: preserved]
- case: an unclean stop that loses nothing
  do:
    - shell: |
        sh -c 'trap "touch said-goodbye; exit" TERM; sleep 4242 & wait' >/dev/null 2>&1 &
        echo new > fresh
    - power-cut: nothing
  expect: [file: {path: fresh, equals: new}, file: {path: said-goodbye, state: absent}]
- case: absent, under a folder that never existed
  expect: [file: {path: ~/.tyo/lock, state: absent}, registry-entry: absent]
  says: [its folder was never seen, was never there]
- case: state behind a link
  given: [shell: mkdir .toy data; echo 1 > data/db; ln -s ../data .toy/data]
  do: [run: rm data/db]
  expect: [unchanged: {id: fails 1}, file: {id: fails 2, path: .toy, state: preserved}]
  gives: failed at unchanged
  says: ['1 thing changed, starting with the file ~/.toy/data/db']
- case: a write behind a link is recorded
  profile: {verbs: {write: {run: [sh, -c, echo 1 > .toy/data/db]}}}
  given: [shell: mkdir .toy data; ln -s ../data .toy/data]
  do: [record: write]
  says: [^2 calls$]
- case: an ignore that leaves nothing to compare
  profile: {ignore: ["~/.toy/*"], registry: none}
  given: [tool: register]
  expect: [unchanged: {id: unsure 1}, nothing-lost: {id: unsure 2}, leftovers: {id: unsure 3, ignore: "*"}]
  gives: inconclusive at unchanged
  says: [the profile's `ignore` leaves no file of its `state` to compare]
- case: a probe's own ignore that leaves nothing to compare
  given: [tool: register]
  expect: [unchanged: {id: unsure, ignore: "*.json"}]
  gives: inconclusive at unchanged
  says: ['`ignore` leaves nothing to compare']
- case: a registry that was never readable
  given: [write-file: {path: ~/.toy/toys.json, content: "// a comment\n{}"}]
  expect: [registry-entry: {id: unsure, state: absent}]
  gives: inconclusive at registry-entry
  says: [set `registry.format`]
- case: an opaque registry
  profile: {registry: {file: "~/.toy/${{ name }}", format: opaque}}
  given: [write-file: {path: "~/.toy/${{ name }}/a", content: one}]
  do: [write-file: {path: "~/.toy/${{ name }}/a", content: two}]
  expect:
    - registry-entry: present
    - registry-entry: {state: absent, name: other}
    - registry-entry: {id: fails, state: preserved}
  gives: failed at registry-entry
  says: ['changed: a was']
- case: a database whose rows are only in its log, and whose checkpoint changes nothing
  profile: {registry: {file: ~/.toy/db, format: sqlite, query: "select size from toys where name = :name"}}
  given:
    - run:
        command:
          - python3
          - -c
          - |
            import os, sqlite3, sys
            os.mkdir(".toy"); db = sqlite3.connect(".toy/db", isolation_level=None)
            db.executescript("pragma journal_mode=wal; create table toys(name, size)")
            db.execute("insert into toys values(?, 3)", sys.argv[1:]); os._exit(0)
          - ${{ name }}
  do: [run: {command: [python3, -c, "import sqlite3; db = sqlite3.connect('.toy/db'); db.execute('select * from toys'); db.close()"]}]
  expect:
    - registry-entry: {state: preserved, fields: {"[0].size": 3}}
    - registry-entry: {state: absent, name: other}
    - file: {path: ~/.toy/db-wal, state: absent}
    - unchanged

- case: the host has what programs take for granted, and ~ is HOME
  do:
    - shell: {script: 'flock /var/lock/mine echo "$USER $LOGNAME $A"', env: {A: ~/a}}
  expect: [output: {equals: "root root ${{ home }}/a"}, command: {run: echo ~/b, equals: "${{ home }}/b"}]
- case: a wait keeps its timeout for a trap that a daemon springs
  do: [shim: {id: trap, program: helper}, shell: (sleep 1; helper) >/dev/null 2>&1 &, wait: trap]
- case: a probe whose own program is missing
  expect: [command: {id: unsure, run: no-such-program}]
  gives: inconclusive at command
  says: [cannot run no-such-program]
- case: a probe whose script calls a program that is missing
  expect: [command: {id: unsure, shell: echo | no-such-program}]
  gives: inconclusive at command
  says: [own command could not be run.*no-such-program]
- case: what a running command has yet to print is not held against it
  do: [shell: {script: echo starting; sleep 99, background: true}]
  expect:
    - output: {contains: starting, eventually: 20s}
    - output: {id: unsure 1, contains: ready}
    - records: {id: unsure 2, skip-damaged: true}
    - output: {id: fails, lacks: starting}
  gives: failed at output
  says: [contains 'starting', is still running]
