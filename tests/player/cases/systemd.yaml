- case: units, the uplink and a mount behave as on a real machine, and a late boot is an ordering
  phases:
    - name: install
      do:
        - mount: {id: data, path: /srv/data}
        - change-address
        - shell: |
            echo here > /srv/data/mark; echo 'd /run/toy' > /etc/tmpfiles.d/toy.conf
            unit() {
                printf '[Unit]\n%s\n[Service]\n%s\n[Install]\nWantedBy=multi-user.target\n' "$2" "$3" > /etc/systemd/system/$1.service
                systemctl enable $1
            }
            check='Type=oneshot\nRemainAfterExit=yes\nExecStart=sh -c "ip route | grep default && test -e /srv/data/mark"'
            unit early '' "$(printf "$check")"
            unit ordered "$(printf 'Wants=network-online.target\nAfter=network-online.target\nRequiresMountsFor=/srv/data')" "$(printf "$check")"
            unit daemon '' 'ExecStart=sleep 4242'
      expect: [unit: {name: daemon, state: enabled}, unit: {name: daemon, state: inactive}]
    - name: late
      do: [reboot: {late: [network, data, engine]}]
      expect:
        - unit: {name: early, state: failed}
        - unit: ordered
        - unit: {name: nonsense, state: absent}
        - file: /run/toy
        - process: ^sleep 4242$
        - process: {matches: systemd-journald, state: absent}
        - command: {run: ip address, contains: 10.0.2.101/24}
    - name: engine
      do: [tool: create, restart-engine]
      expect: [container: running]
    - name: leftovers
      do: [run: systemd-run --unit stray sleep 4343]
      expect: [leftovers: {id: fails 1}, unit: {id: fails 2, name: early}]
  gives: failed at leftovers
  says: ['1 left behind, starting with the process \d+ \(\S*sleep 4343\)', the unit early.service has failed]
- case: a shim reaches a helper that runs as another account
  profile: {user: dev}
  do: [shim: {program: uname, action: junk}, run: sudo -u nobody uname]
  expect: [output: {lacks: Linux}]
- case: an account has a real login, and traps reach it through sudo
  profile: {user: dev}
  phases:
    - name: login
      do:
        - write-file: ~/.config/given
        - shim: {program: uname, action: junk}
        - shell: sudo uname > /dev/stdout; systemd-run --user --unit mine sleep 4242; test $USER = $(id -un)
        - break-api: GET /containers/json
        - run: {command: docker ps, exit: 1}
        - tool: {verb: register, sudo: true, interrupt: {by: KILL, rename: ~/.toy/toys.json}}
      expect:
        - file: {path: ~/.config, owner: dev}
        - file: {path: ~/.toy/draft, owner: root}
        - registry-entry: absent
        - unit: {name: mine, user: true}
    - name: logout
      do: [logout]
      expect: [process: {matches: sleep 4242, state: absent}, unit: {name: mine, user: true, state: absent}]
    - name: lingering
      do: [shell: loginctl enable-linger; systemd-run --user --unit mine sleep 4242, logout]
      expect: [unit: {name: mine, user: true}]
- case: a new address and a mount are there at once
  do: [change-address, mount: {id: data, path: /srv/data}]
  expect:
    - command: {run: ip address, contains: 10.0.2.101/24, lacks: 10.0.2.100/24}
    - command: mountpoint /srv/data
- case: a unit that is not there
  expect: [unit: {id: fails, name: nonsense}]
  gives: failed at unit
  says: [the unit nonsense is absent]
- case: nobody to log out
  do: [logout]
  gives: inconclusive at logout
  says: ['nobody can be logged out: the profile has no `user`']
- case: a mount that cannot be made
  do: [mount: {id: bad, path: /proc/nowhere}]
  gives: inconclusive at mount
  says: [proc-nowhere.mount]
- case: an address that cannot be changed
  do: [run: ip link delete eth0, change-address]
  gives: inconclusive at change-address
  says: [\bip\b.*non-zero exit status]

- case: a reboot waits for a slow daemon, restarts the uptime, keeps the namespace's id and reuses no pid
  given:
    - shell: |
        sh -c 'trap "sleep 1.5; touch drained; exit" TERM; touch ready; sleep 4242 & wait' >/dev/null 2>&1 &
        until [ -e ready ]; do sleep 0.05; done
        readlink /proc/1/ns/pid > namespace; echo $$ > pid; touch /tmp/kept
  do: [reboot: {keep: /tmp}]
  expect:
    - file: drained
    - file: /tmp/kept
    - command: {shell: 'test $(readlink /proc/1/ns/pid) = $(cat namespace) -a $$ -gt $(cat pid)'}
    - command: {shell: 'test $(cut -d. -f1 /proc/uptime) -lt 60'}
- case: strangers get the pids that the state names
  given: [shell: mkdir .toy; echo $$ > .toy/daemon.pid]
  do: [reboot: {reuse-pids: true}, shell: kill -0 $(cat .toy/daemon.pid)]
  expect: [bystanders]
- case: a stranger that is signalled
  given: [shell: sleep 4242 >/dev/null 2>&1 & echo $! > pid]
  do: [power-cut: {lose: nothing, reuse-pids: true}, shell: kill -WINCH $(cat pid)]
  expect: [bystanders: {id: fails}]
  gives: failed at bystanders
  says: [was sent a signal]
- case: no pid to reuse
  do: [reboot: {reuse-pids: true}]
  gives: inconclusive at reboot
  says: [there is no pid to reuse]
- case: a paused container does not hold up a power cut
  given: [tool: create]
  do: [pause-container, power-cut: nothing]
  expect: [container: preserved]
- case: the host can store overlays, and can neither set the clock nor load modules
  do:
    - shell: mkdir -p /var/lib/toy; cd /var/lib/toy; mkdir a b c d; mount -t overlay -o lowerdir=a,upperdir=b,workdir=c overlay d
  expect:
    - file: /var/lib/dpkg/status
    - command: {shell: 'test $(( 0x$(sed -n "s/CapBnd:\s*//p" /proc/self/status) & (1 << 16 | 1 << 25) )) = 0'}
- case: the power is cut under what a unit writes as the host boots
  profile: {needs: [systemd]}
  given:
    - shell: |
        mkdir .toy; echo old > .toy/note
        cat > /etc/systemd/system/noter.service <<END
        [Unit]
        ConditionPathExists=!$HOME/.toy/struck
        [Service]
        Type=oneshot
        ExecStart=sh -c 'cd $HOME/.toy; touch struck; sync; echo new > note'
        [Install]
        WantedBy=multi-user.target
        END
        systemctl enable noter
  do: [reboot: {cut-at: {write: ~/.toy/note}, lose: nothing}]
  expect: [file: {path: .toy/note, empty: true}]
- case: what a unit said as it died is in the headline
  profile: {needs: [systemd]}
  do: [shell: "systemd-run --wait --unit gate sh -c 'echo Port conflict; sleep 0.2; exit 25' || true"]
  expect: [unit: {id: fails, name: gate}]
  gives: failed at unit
  says: ['main/fails: the unit gate is .*; the unit gate.service said "Port conflict"']
- case: a package's generator starts what the tool has made, and none of the machine's own
  profile: {needs: [systemd], files: [/usr/bin/pg_createcluster]}
  given:
    - shell: |
        version=$(ls /usr/lib/postgresql | tail -n 1)
        pg_createcluster $version mine -- --no-sync
        echo $version > version
  do: [reboot]
  expect:
    - command: {shell: systemctl is-active postgresql@$(cat version)-mine, eventually: 30s}
    - command: {shell: "! systemctl is-active postgresql@$(cat version)-main"}
- case: an init script that the tool installs is started at boot
  profile: {needs: [systemd]}
  given:
    - write-file: {path: /etc/init.d/mine, content: "#!/bin/sh\ntouch /run/mine\n", mode: "755"}
    - run: ln -s ../init.d/mine /etc/rc2.d/S01mine
  do: [reboot]
  expect: [file: /run/mine]
