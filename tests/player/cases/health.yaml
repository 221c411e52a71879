- case: by default an instance works if its containers run and status exits 0
  given: [tool: create, tool: {verb: create, name: other}, stop-container]
  expect: [works: {name: other}, recovers: {name: other}, recovers: {id: unsure, within: 100ms}]
  gives: inconclusive at recovers
  says: ["nothing is there to bring it back; give the profile the verb `start`"]
- case: a profile may say that it owes no return
  profile: {sweep: {waive: {recovers: it is for one boot}}}
  expect: [cli-installed, recovers: {id: moot}]
  says: ["the profile waives it: it is for one boot"]
- case: a stopped instance does not work
  given: [tool: create, stop-container]
  expect: [works: {id: fails, eventually: 100ms}]
  gives: failed at works
  says: [does not work.*is exited]
- case: a service gets time to start after create
  profile:
    works: [file: "ready-${{ name }}"]
    verbs: {create: {run: [sh, -c, "(sleep 2; touch ready-$0) >/dev/null 2>&1 &", "${{ name }}"]}}
  do: [tool: {verb: create, name: other}]
  expect: [works: {name: other}]
- case: an instance that starts by itself
  profile: {autostart: true}
  given: [tool: create]
  do: [restart-engine]
  expect: [recovers]
- case: an instance that promises to start by itself, and does not
  profile: &startable
    autostart: true
    verbs: {create: "create ${{ name }}", start: {run: "docker start toy-${{ name }}"}}
  given: [tool: create]
  do: [stop-container]
  expect: [recovers: {id: fails, within: 500ms}]
  gives: failed at recovers
  says: [did not come back by itself]
- case: an instance that comes back after start
  profile: {<<: *startable, autostart: false}
  given: [tool: create]
  do: [stop-container]
  expect: [recovers]
- case: a start that is refused
  profile: {verbs: {create: "create ${{ name }}", start: {run: [sh, -c, echo the name is taken; exit 1]}}}
  given: [tool: create]
  do: [stop-container]
  expect: [recovers: {id: fails, within: 500ms}]
  gives: failed at recovers
  says: [the name is taken]
- case: a stand-in that fails is not the tool's failure
  profile: {verbs: {create: {run: "false", stand-in: true}}}
  do: [tool: create]
  gives: inconclusive at tool
  says: [the fixture's stand-in]

- case: what may go or change without being lost
  given:
    - run: docker run -d --init --network none --label toy=${{ name }} --name box -v data:/data outlast/busybox sleep 999
    - run: docker exec box sh -c "cd /data; echo 1 > db"
    - shell: mkdir -p .toy/locks; cd .toy; echo 1 > count; touch locks/a; echo old > before
    - shell: sleep 4242 >/dev/null 2>&1 & echo $! > .toy/daemon
  do:
    - run: docker exec box sh -c "cd /data; echo 2 > db"
    - shell: cd .toy; echo 2 > count; kill $(cat daemon); rm -r daemon locks; mv before after
  expect: [nothing-lost]
- case: a file that has only a number may have been a pid
  given: [shell: mkdir .toy; echo 77777 > .toy/held]
  do: [shell: rm .toy/held]
  expect: [nothing-lost: {id: unsure}]
  gives: inconclusive at nothing-lost
  says: [changes to ~/.toy/held]
- case: state files and a volume's data that are lost
  given:
    - run: docker run -d --init --network none --label toy=${{ name }} --name box -v data:/data outlast/busybox sleep 999
    - run: docker exec box sh -c "echo rows > /data/db"
    - shell: mkdir .toy; echo notes | tee .toy/gone .toy/emptied .toy/zeroed
  do:
    - run: docker exec box rm /data/db
    - shell: "cd .toy; rm gone; : > emptied; head -c 2 /dev/zero > zeroed"
  expect: [nothing-lost: {id: fails}]
  gives: failed at nothing-lost
  says: [gone is gone, emptied was emptied, zeroed was emptied, db in the volume data is gone]
- case: the files that belong to an instance
  given: [shell: mkdir .toy]
  do:
    - shell: |
        cd .toy; mkdir ${{ name }}; echo ${{ name }} > about-it
        touch ${{ name }}.lock; echo shared > cache
  expect: [leftovers: {id: fails, kind: files}]
  gives: failed at leftovers
  says: [2 left behind]

- case: a status that tells a stopped instance from a healthy one
  given: [tool: create, tool: {id: healthy, verb: status}]
  do: [stop-instance, tool: status]
  expect: [truthful: healthy]
- case: a status that differs only in its times and ids
  given:
    - tool: create
    - shell: &says {id: healthy, script: 'echo "running at $(date -Ins), pid $$, $(cat /proc/sys/kernel/random/uuid)"'}
  do: [stop-instance: {remove: true}, shell: {<<: *says, id: later}]
  expect: [truthful: {id: fails, healthy: healthy}]
  gives: failed at truthful
  says: ['`status` says the same as it said of the healthy instance']
- case: a status that differs and keeps its claim
  given: [tool: create, shell: {id: healthy, script: 'echo "status: running, container: 3f2a9c1d77e0"'}]
  do: [stop-instance, shell: 'echo "status: running, container: -"']
  expect: [truthful: {id: fails, healthy: healthy}]
  gives: failed at truthful
  says: ['`status` still calls the instance healthy']
- case: a status that has only a line more
  profile: {works: [command: {verb: status, contains: "${{ name }}"}]}
  given: [tool: create, shell: {id: healthy, script: "echo ${{ name }} bereit"}]
  do: [stop-instance, shell: "echo ${{ name }} bereit; echo angehalten"]
  expect: [truthful: {id: unsure, healthy: healthy}]
  gives: inconclusive at truthful
  says: ['works: \[command: \{verb: status, contains: TEXT']
- case: the text that works asks for, among other words, settles nothing
  profile: {works: [command: {verb: status, contains: bereit}]}
  given: [tool: create, shell: {id: healthy, script: echo bereit}]
  do: [stop-instance, shell: echo noch bereit]
  expect: [truthful: {id: unsure, healthy: healthy}]
  gives: inconclusive at truthful
  says: [may still call it healthy]
- case: the profile's works settles such words either way
  profile: {works: [command: {verb: status, contains: bereit}]}
  phases:
    - {name: given, do: [tool: create, shell: {id: healthy, script: echo bereit}]}
    - {name: honest, do: [stop-instance, shell: echo angehalten], expect: [truthful: healthy]}
    - {name: lying, do: [shell: echo bereit; echo Warnung], expect: [truthful: {id: fails, healthy: healthy}]}
  gives: failed at truthful
  says: [still calls the instance healthy]
- case: no instance to stop
  do: [stop-instance]
  gives: inconclusive at stop-instance
  says: [no container matches toy=]

- case: a verb of several commands stops at the first that fails
  profile:
    verbs:
      both:
        env: {A: verb, B: verb}
        commands: [args one, {run: [sh, -c, "echo $A $B; cat"], env: {B: own}, stdin: typed}, args]
      broken: {commands: [args one, unknown, args never]}
  do:
    - tool: {id: both, verb: both, args: extra, within: 20s}
    - tool: {verb: broken, exit: 64}
  expect: [output: {of: both, equals: "[one]verb own\ntyped[extra]"}, output: {equals: "[one]"}]
- case: one command of a verb has its own timeout
  profile: {verbs: {slow: {commands: [args, {run: sleep 99, timeout: 300ms}, args]}}}
  do: [tool: slow]
  gives: failed at tool
  says: [did not return within 0.3s]
- case: an interrupt counts across the commands of a verb
  profile: {verbs: {twice: {commands: [register a, register b, {run: touch finished}]}}}
  do: [tool: {verb: twice, interrupt: {by: KILL, rename: ~/.toy/toys.json, nth: 2}}]
  expect: [registry-entry: {name: a}, file: {path: finished, state: absent}]

- case: a run that overtakes a held one
  do: [race: {verb: create, rival: other}]
  expect: [container: running, container: {name: other, state: running}]
  says: [ended while the first was held]
- case: a run that is held at its registry with no lock is overtaken, and an entry is lost
  do: [race: {verb: create, rival: other, before: registry, exit: any}]
  expect: [registry-entry: {id: fails}]
  gives: failed at registry-entry
  says: [ended while the first was held, is missing]
- case: a run that is held at its registry under a lock is not overtaken
  profile: {verbs: {create: {run: [flock, /var/lock/toy, "${{ tool }}", create, "${{ name }}"]}}}
  do: [race: {verb: create, rival: other, before: registry}]
  says: [waited for /run/lock/toy]
- case: a run that never writes its registry cannot be held there
  do: [race: {verb: args, rival: other, before: registry}]
  gives: inconclusive at race
  says: [itself never makes a change to its registry]
- case: a run can be held before its first write that is not ignored, and before its container takes a port
  do:
    - race: {verb: create, rival: other, before: port}
    - race: {verb: register, name: third, rival: fourth, before: first-write, exit: any}
  expect: [container: {name: other, state: running}]
  says: ['ended while the first was held[\s\S]*ended while the first was held']
- case: a run that refuses while another has the lock is run again
  profile:
    containers: null
    verbs: {create: {run: [flock, --verbose, --nonblock, /var/lock/toy, "${{ tool }}", register, "${{ name }}"]}}
  do: [race: {verb: create, rival: other, may-refuse: true}]
  expect: [registry-entry: {name: other}]
  says: [so it was run again]
- case: a run that fails in a race and changes nothing has refused, although it says nothing
  profile:
    containers: null
    verbs: {create: {run: [flock, --nonblock, /var/lock/toy, "${{ tool }}", register, "${{ name }}"]}}
  do: [race: {verb: create, rival: other, may-refuse: true}]
  says: [so it was run again]
- case: a run that refuses alone too has failed
  profile:
    containers: null
    verbs: {create: {run: [sh, -ec, 'mkdir locked; "$0" register x', "${{ tool }}"]}}
  do: [race: {verb: create, rival: other, may-refuse: true}]
  gives: failed at race
  says: [exited 1]
- case: a run that waits for the kernel's lock
  profile: {containers: null, verbs: {create: {run: [flock, /var/lock/toy, "${{ tool }}", register, "${{ name }}"]}}}
  do: [race: {verb: create, rival: other}]
  says: [waited for /run/lock/toy]
- case: a run that polls for a lock that is a folder
  profile:
    containers: null
    verbs:
      create:
        run: [sh, -c, 'until mkdir busy; do sleep 0.2; done; "$0" register x; rmdir busy', "${{ tool }}"]
  do: [race: {verb: create, rival: other}]
  says: [waited for ~/busy]
- case: a registry that two first writers tear is damaged, and not merely unreadable
  profile:
    containers: null
    verbs: {create: {run: [sh, -c, 'mkdir -p .toy; echo {} >> .toy/toys.json']}}
  do: [race: {verb: create, rival: other}]
  expect: [registry-entry: {id: fails}]
  gives: failed at registry-entry
  says: [is damaged]
- case: silence does not show that a run waited
  profile:
    containers: null
    verbs:
      create: {timeout: 2s, run: [sh, -c, 'mkdir first || sleep 99; "$0" register x', "${{ tool }}"]}
  do: [race: {verb: create, rival: other}]
  gives: inconclusive at race
  says: [neither ended nor was seen to wait]
- case: a file that an older service has open may change, and one that it has not may not
  phases:
    - name: given
      do: [shell: 'mkdir .toy; echo a > .toy/closed; sleep 4242 > .toy/journal 2>&1 &']
    - name: open
      do: [shell: echo >> .toy/journal]
      expect: [unchanged: {unless-open: true}]
    - name: closed
      do: [shell: echo b > .toy/closed]
      expect: [unchanged: {id: fails, unless-open: true}]
  gives: failed at unchanged
  says: [journal changed, but a service has it open]
