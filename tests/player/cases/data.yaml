- case: with no `data`, one marker goes into each volume
  do:
    - tool: {verb: create, args: "--volume kept:/data"}
    - put-data
    - put-data
  expect: [command: {run: ls -A /data, in-container: true, matches: '\A\.outlast-v\w+\s*\Z'}]
  says: [a marker is in 1 volume]
- case: the profile's `data` puts a value in
  profile:
    data:
      put: {run: [sh, -c, 'echo ${{ value }} > note']}
      get: {run: cat note}
  do: [put-data]
  expect: [file: {path: note, matches: '^v[0-9a-f]{16}$'}]
- case: a `get` that does not show what was put is the profile's mistake
  profile:
    data:
      put: {run: [sh, -c, 'echo ${{ value }} > note']}
      get: {run: echo something else}
  do: [put-data]
  gives: inconclusive at put-data
  says: [even with no fault; correct the profile's `data`]
- case: a `get` that fails has read nothing back, though it names the value
  profile: &finding
    containers: null
    registry: none
    verbs: {create: args, status: args}
    data:
      put: {run: [sh, -c, 'echo ${{ value }} > note']}
      get: {run: [sh, -c, 'grep -qs $0 note && echo found $0 || { echo no match for $0; exit $CODE; }', "${{ value }}"]}
    env: {CODE: 1}
  given: [tool: create, put-data]
  do: [run: rm note]
  expect: [promise: {id: fails, that: data}]
  gives: failed at promise
  says: ["`data.get` exited 1"]
- case: nor has one that exits 0 and only repeats what it was asked for
  profile: {<<: *finding, env: {CODE: 0}}
  given: [tool: create, put-data]
  do: [run: rm note]
  expect: [promise: {id: fails, that: data}]
  gives: failed at promise
  says: [as it does for one that never was]
- case: the same `get` reads back a value that is there
  profile: {<<: *finding, env: {CODE: 0}}
  given: [tool: create, put-data]
  do: [run: "true"]
  expect: [promise: data]
- case: a database is compared by its rows
  phases:
    - name: given
      do:
        - shell: |
            mkdir .toy
            python3 -c 'import os, sqlite3; sqlite3.connect(".toy/db").executescript("pragma journal_mode=wal; create table t(n); insert into t values(77)"); os._exit(0)'
    - name: checkpoint
      do: [shell: 'python3 -c ''import sqlite3; db = sqlite3.connect(".toy/db"); db.execute("select * from t"); db.close()''']
      expect: [unchanged: files]
    - name: deletion
      do: [shell: 'python3 -c ''import sqlite3; sqlite3.connect(".toy/db").executescript("delete from t")''']
      expect: [unchanged: {id: fails, parts: files}]
  gives: failed at unchanged
  says: ['-INSERT INTO "t" VALUES\(77\)']
  never-says: [SQLite format]
