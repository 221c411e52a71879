- case: a reboot stops everything cleanly, and clears what a real one clears
  given:
    - tool: create
    - shell: |
        docker run -d --name once --label toy=other --network none --init outlast/busybox sleep 86400
        touch /tmp/x /run/x /etc/outlast-test; echo kept > unsynced
        sh -c 'trap "touch said-goodbye; exit" TERM; sleep 4242 & wait' >/dev/null 2>&1 &
  do: [reboot]
  expect:
    - container: running
    - container: {name: other, state: stopped}
    - file: {path: /tmp/x, state: absent}
    - file: {path: /run/x, state: absent}
    - file: /etc/outlast-test
    - file: said-goodbye
    - file: {path: unsynced, equals: kept}
    - process: {matches: sleep 4242, state: absent}
- case: a power cut leaves unsynced files empty
  given: [shell: echo old > earlier; echo old > replaced]
  do:
    - shell: |
        sh -c 'trap "touch said-goodbye; exit" TERM; sleep 4242 & wait' >/dev/null 2>&1 &
        echo new > fresh; echo new > draft; mv draft replaced; echo new > synced; sync synced; echo new > /etc/outlast-test
    - power-cut
  expect:
    - file: {path: earlier, state: preserved}
    - file: {path: synced, equals: new}
    - file: {path: fresh, empty: true}
    - file: {path: replaced, empty: true}
    - file: {path: /etc/outlast-test, empty: true}
    - file: {path: said-goodbye, state: absent}
- case: a power cut that loses everything undoes creations and renames
  given: [shell: echo old > replaced]
  do:
    - shell: echo new > synced; sync synced .; echo new > fresh; echo new > draft; mv draft replaced
    - power-cut: everything
  expect:
    - file: {path: synced, equals: new}
    - file: {path: fresh, state: absent}
    - file: {path: replaced, state: preserved}
- case: the engine stopped, lifted and restarted
  phases:
    - {name: given, do: [tool: create, shell: sleep 4242 >/dev/null 2>&1 &]}
    - {name: down, do: [stop-engine: {id: down}, tool: {verb: status, exit: nonzero}], expect: [output: docker]}
    - {name: up, do: [lift: down, restart-engine], expect: [container: running, process: sleep 4242]}
- case: the engine is down already
  do: [stop-engine, stop-engine]
  gives: inconclusive at stop-engine
  says: [the engine is already down]
- case: the engine does not come back
  do: [write-file: {path: /etc/docker/daemon.json, content: '{"nonsense": 1}'}, restart-engine]
  gives: inconclusive at restart-engine
  says: [dockerd did not start]
- case: processes frozen, thawed and killed
  phases:
    - name: frozen
      do:
        - shell: sh -c 'while :; do date +%N > tick; sleep 0.02; done' ticker >/dev/null 2>&1 &
        - kill-process: {id: ice, matches: ticker$, signal: STOP}
        - shell: sleep 0.2; rm -f tick
      expect: [file: {path: tick, state: absent, stays: 200ms}]
    - {name: thawed, do: [lift: ice], expect: [file: {path: tick, eventually: 10s}]}
    - {name: killed, do: [kill-process: ticker$], expect: [process: {matches: ticker$, state: absent, eventually: 5s}]}
- case: a process is frozen while it waits for its child to start
  given:
    - shell: |
        mkfifo gate
        python3 -c 'import os; os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "gate", 0, 0)])' spawner >/dev/null 2>&1 &
        until pgrep -P $!; do sleep 0.02; done
  do: [kill-process: {matches: spawner$, signal: STOP}]
  expect: [process: {matches: spawner$}]
- case: a daemon is killed
  given: [shell: "sleep 4242 >/dev/null 2>&1 & until pgrep -x sleep; do :; done"]
  do: [stop-daemon]
  expect: [process: {matches: sleep 4242, state: absent}]
- case: no daemon to stop
  do: [stop-daemon]
  gives: inconclusive at stop-daemon
  says: [the tool has no daemon]
- case: no process to kill
  do: [kill-process: no-such-process]
  gives: inconclusive at kill-process
  says: [no process matches]
- case: processes that do not hold
  do: [shell: "sleep 4242 >/dev/null 2>&1 & until pgrep -x sleep; do :; done"]
  expect:
    - process: {id: fails 1, matches: sleep 4242, state: absent}
    - process: {id: fails 2, matches: sleep 4242, count: 2}
    - process: {id: fails 3, matches: sleep 4343}
    - process: {id: fails 4, matches: sleep 4242, in-container: true}
  gives: failed at process
  says: [1 process matches /sleep 4242/]
- case: a port held, freed and served
  phases:
    - name: held
      do: [hold-port: {id: stranger, port: 8123}, run: {command: busybox httpd -p 8123, exit: nonzero}]
      expect: [port: 8123, output: in use]
    - name: served
      do: [lift: stranger, shell: echo hello > index.html; busybox httpd -p 8123]
      expect:
        - http: {url: "http://127.0.0.1:8123/", equals: hello}
        - http: {url: "http://127.0.0.1:8123/none", status: 404}
- case: a port that is taken
  do: [hold-port: 8123, hold-port: 8123]
  gives: inconclusive at hold-port
  says: [Address already in use]
- case: ports that do not hold
  do: [hold-port: 8123]
  expect: [port: {id: fails 1, port: 8123, state: free}, port: {id: fails 2, port: 123}]
  gives: failed at port
  says: [port 8123 is not free]
- case: a server that never answers
  do: [hold-port: 8123]
  expect: [http: {id: fails, url: "http://127.0.0.1:8123/", within: 300ms}]
  gives: failed at http
  says: [did not answer]
- case: a wrong status
  do: [run: busybox httpd -p 8123]
  expect: [http: {id: fails, url: "http://127.0.0.1:8123/none"}]
  gives: failed at http
  says: [answered 404]
- case: a full disk stays full, outlasts a reboot and is lifted
  phases:
    - {name: given, do: [shell: echo old > file]}
    - name: full
      do: [fill-disk: {id: full}, shell: {script: /bin/echo new > file, exit: nonzero}]
      expect: [output: No space left, file: {path: file, empty: true}]
    - name: rebooted
      do: [reboot, shell: {script: head -c 1M /dev/zero > file, exit: nonzero}, lift: full]
      expect: [command: {shell: head -c 1M /dev/zero > file}]
- case: memory is not a disk
  do: [fill-disk: /tmp]
  gives: inconclusive at fill-disk
  says: ['/tmp is in memory, not on a disk']
- case: a reboot ends a fault that lives in a process
  do: [hold-port: {id: stranger, port: 8123}, reboot, lift: stranger]
  gives: inconclusive at lift
  says: [is not in force]
- case: each kind of change is seen and shown
  given: [tool: create]
  do:
    - stop-container
    - shell: |
        echo more >> ~/.toy/toys.json; touch ~/.toy/new ~/.toy/ignored.log
        docker volume create extra; docker network create spare; busybox httpd -p 8123
  expect:
    - unchanged: {id: fails 1}
    - unchanged: {id: fails 2, parts: listeners}
    - unchanged: {parts: [volumes, processes], ignore: [extra, busybox httpd*]}
    - leftovers: {id: fails 3}
  gives: failed at unchanged
  says:
    - '~ file ~/.toy/toys.json\n(.*\n)+.*\+more'
    - 'observed: \+ file ~/.toy/new\n[ |]*~ file ~/.toy/toys.json'
    - 7 things changed
    - "state: running -> exited"
    - '\+ volume extra\n.*\+ network spare\n.*\+ process \d+ \(busybox httpd.*\n.*\+ listener tcp .*:8123'
- case: nothing left over
  do: [tool: create, tool: destroy, shell: sleep 0.2 >/dev/null 2>&1 &]
  expect: [leftovers: none, leftovers: pipes]
- case: a pipe left open
  do: [shell: sleep 4242 &, tool: register]
  expect: [leftovers: {id: fails, kind: pipes}]
  gives: failed at leftovers
  says: ['process \d+ \(sleep 4242\) holds its output pipes']
- case: a straggler of an earlier phase is no change, but a daemon that dies is
  phases:
    - {name: given, do: [shell: sleep 0.2 >/dev/null 2>&1 & sleep 4242 >/dev/null 2>&1 &]}
    - {name: quiet, do: [shell: sleep 0.5], expect: [unchanged]}
    - {name: death, do: [kill-process: sleep 4242], expect: [unchanged: {id: fails}]}
  gives: failed at unchanged
  says: [1 thing changed.*sleep 4242]
- case: the power is cut under what a boot command writes
  profile: {boot: [{run: [sh, -c, "cd ~/.toy || exit 0; test -e struck && exit; touch struck; sync; echo new > note"]}]}
  given: [shell: mkdir .toy; echo old > .toy/note]
  do: [reboot: {cut-at: {write: ~/.toy/note}, lose: nothing}]
  expect: [file: {path: .toy/note, empty: true}]
  says: [the power was cut at `write /.*/note`]
- case: a boot that never reaches the point is not cut
  do: [reboot: {cut-at: {write: ~/.toy/note}}]
  gives: inconclusive at reboot
  says: [nothing that the boot ran reached the point]
