- case: an entry that holds
  given: [tool: register]
  do: [tool: register]
  expect:
    - registry-entry
    - registry-entry: {state: preserved, fields: {size: 3, ready: true}}
    - registry-entry: {state: absent, name: other}
    - unchanged
- case: an entry that changed
  given: [tool: register]
  do: [shell: "sed -i 's/3,/4,/' ~/.toy/toys.json"]
  expect:
    - registry-entry: {id: fails 1, state: preserved}
    - registry-entry: {id: fails 2, state: absent}
    - registry-entry: {id: fails 3, fields: {size: 3}}
    - registry-entry: {id: fails 4, fields: {ready: 1}}
    - registry-entry: {id: fails 5, name: other}
  gives: failed at registry-entry
  says: ['changed: size was 3 and is 4$']
  never-says: ['expected: \{']
- case: a damaged registry is not even absent
  given: [tool: register]
  do: [damage-file: "${{ registry_file }}"]
  expect:
    - registry-entry: {id: fails 1, state: absent}
    - registry-entry: {id: fails 2, state: preserved}
  gives: failed at registry-entry
  says: [is not valid JSON]
- case: a missing registry is only absent
  expect: [registry-entry: absent, registry-entry: {id: fails}]
  gives: failed at registry-entry
  says: [the registry entry of \S+ is missing]
- case: a file of settings for each instance
  profile: {registry: {file: "~/.toy/${{ name }}.env"}}
  given: [write-file: {path: "${{ registry_file }}", content: "A=1\nB=two\n"}]
  do: [write-file: {path: "${{ registry_file }}", content: "B=two\nA=1\n"}]
  expect: [registry-entry: {state: preserved, fields: {B: two}}]
- case: file steps, and lifting them
  phases:
    - name: write
      do:
        - write-file: {path: ~/deep/a, content: "12345678", mode: 0600}
        - write-file: {path: deep/a, content: "90", append: true}
        - write-file: {path: deep/b, content: bee}
      expect: [file: {path: deep/a, equals: "1234567890", mode: 0600}]
    - name: damage
      do: [damage-file: {id: cut, path: deep/a}, remove-file: {id: gone, path: deep/b}]
      expect: [file: {path: deep/a, equals: "12345"}, file: {path: deep/b, state: absent}]
    - name: lift
      do: [lift: gone, lift: cut]
      expect: [file: {path: deep, state: preserved, since: write}, file: {path: deep/a, mode: 0600}]
- case: files that do not hold
  given: [shell: mkdir d; echo one > d/a; echo two > b; echo three > c]
  do: [shell: echo uno > d/a; rm b]
  expect:
    - file: {path: c, state: preserved}
    - file: {id: fails 1, path: d, state: preserved}
    - file: {id: fails 2, path: b, state: preserved}
    - file: {id: fails 3, path: c, state: absent}
    - file: {id: fails 4, path: c, mode: 0600}
    - file: {id: fails 5, path: c, contains: four}
    - file: {id: fails 6, path: d, lacks: four}
    - file: {id: fails 7, path: b, lacks: four}
    - file: {id: unsure, path: e, state: preserved}
  gives: failed at file
  says: ['-one\n.*\+uno']
- case: nothing to remove
  do: [remove-file: nothing]
  gives: inconclusive at remove-file
  says: [there is no nothing to remove]
- case: nothing to damage
  do: [damage-file: nothing]
  gives: inconclusive at damage-file
  says: ['nothing is missing, so it cannot be damaged']
- case: the suite is read-only
  do: [write-file: "${{ fixture }}/intruder"]
  gives: inconclusive at write-file
  says: [Read-only file system]
- case: records that hold
  do:
    - shell: |
        printf '{"t": "a", "n": 1}\n{"t": "b", "n": 2}\n\n{"t": "a", "n": 3}\n' | tee log; cp log torn; echo '{"t' >> torn
  expect:
    - records: log
    - records: {any: {n: 1}, count: 3}
    - records: {any: {n: 2, t: b}}
    - records: {path: log, any: {n: 3}, none: {t: c}}
    - records: {path: torn, skip-damaged: true, where: {t: b}, all: {n: 2}, count: 1}
- case: records that do not hold
  do:
    - shell: |
        printf '{"t": "a", "n": 1}\n{"t": "b", "n": 2}\n' | tee log; cp log torn; echo '{"t' >> torn; touch empty
  expect:
    - records: {id: fails 1, any: {t: a, n: 2}}
    - records: {id: fails 2, all: {t: a}}
    - records: {id: fails 3, none: {t: b}}
    - records: {id: fails 4, count: 1}
    - records: {id: fails 5, path: torn, any: {t: a}}
    - records: {id: fails 6, path: empty, all: {t: a}}
    - records: {id: fails 7, path: missing, none: {t: a}}
  gives: failed at records
  says: [no record with these values, line 3 of torn is not JSON]
- case: a file outside the state is remembered from the first phase, beside a second instance
  do: [tool: register]
  expect: [file: {path: /etc/hosts, state: preserved}, registry-entry: {state: absent, name: other}]
- case: a misspelt `state` hides no change
  profile: {state: [~/.tyo]}
  given: [tool: register]
  do: [shell: touch ~/.toy/new]
  expect: [unchanged: {id: unsure}]
  gives: inconclusive at unchanged
  says: ["none of the profile's `state` does: ~/.tyo"]
- case: before any instance, no state is no change
  do: [tool: status]
  expect: [unchanged]
- case: a census finds what is there twice, missing, emptied or short of a word
  given: [tool: create, clone-container: {suffix: -twin}, shell: "mkdir -p .toy; echo one two > .toy/a.rules; : > .toy/b.rules"]
  expect:
    - census: {of: files, matching: ~/.toy/*.rules, least: 1, most: 1, contains: two}
    - census: {id: fails 1, of: containers, most: 1}
    - census: {id: fails 2, of: networks, least: 1}
    - census: {id: fails 3, of: files, matching: ~/.toy/b.rules, least: 1}
    - census: {id: fails 4, of: files, matching: ~/.toy/a.rules, least: 1, contains: three}
  gives: failed at census
  says: [too many containers, too few networks, missing or empty, lost some of its text]
- case: the naps of a service that polls are neither a change nor a leftover
  given: [shell: "sh -c 'while sleep 0.5; do :; done' >/dev/null 2>&1 &"]
  do: [run: sleep 0.7]
  expect: [leftovers, unchanged: processes]
- case: a binary file is not printed as text
  given: [shell: 'mkdir .toy; printf "head\0tail" > .toy/db']
  expect:
    - file: {id: fails 1, path: .toy/db, contains: row}
    - census: {id: fails 2, of: files, matching: ~/.toy/db, least: 1, contains: row}
  gives: failed at file
  says: [binary data]
  never-says: [head.*tail$]
- case: a census shows the field that differs, and not the whole file
  given: [tool: register]
  expect: [census: {id: fails, of: files, matching: ~/.toy/toys.json, least: 1, contains: '"ready": false'}]
  gives: failed at census
  says: ['observed: "ready": true$']
- case: a file that may grow is added to
  given: [shell: mkdir .toy; echo old > .toy/index]
  do: [shell: echo new >> .toy/index]
  expect: [file: {path: .toy/index, state: preserved, may-grow: true}]
  says: [only added to]
- case: a file that may grow is written over with more
  given: [shell: mkdir .toy; echo old > .toy/index]
  do: [shell: echo new and old > .toy/index]
  expect: [file: {id: fails, path: .toy/index, state: preserved, may-grow: true}]
  gives: failed at file
  says: [~/.toy/index changed]
- case: a file that may move is kept aside
  given: [shell: mkdir .toy; echo old > .toy/index]
  do: [shell: cd .toy; mv index index.log; echo new > index]
  expect: [file: {path: .toy/index, state: preserved, may-move: true}]
  says: [kept aside as ~/.toy/index.log]
- case: a file that may move is written over
  given: [shell: mkdir .toy; echo old > .toy/index]
  do: [shell: echo new > .toy/index]
  expect: [file: {id: fails, path: .toy/index, state: preserved, may-move: true}]
  gives: failed at file
  says: [no copy of it was kept]
