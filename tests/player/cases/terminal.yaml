- case: a command on a terminal gets each line when it asks, so a password is neither shown nor thrown away
  do:
    - shell:
        id: asks
        tty: true
        stdin: "one\nhunter2\nthree\n"
        script: |
          test -t 0 -a -t 1 -a -t 2; echo "on $TERM, $(stty size)"
          printf 'first? '; read first; sleep 0.3
          python3 -c 'import getpass; print("length", len(getpass.getpass()))'
          python3 -c 'import select; select.select([0], [], []); print("last", input())'
          echo "first was $first" >&2
    - shell: {id: piped, script: test ! -t 0 -a ! -t 1}
    - shell: {id: long, tty: true, script: seq 20000}
    - shell: {tty: true, within: 20s, script: sleep 4242 &}
  expect:
    - output: {of: asks, stream: stdout, matches: ["on xterm, 24 80\nfirst\\? one\n", length 7, last three, first was one]}
    - output: {of: asks, lacks: hunter2}
    - output: {of: long, matches: "19999\n20000\n"}
    - process: {matches: sleep 4242, stays: 300ms}
- case: an account owns its terminal, and an interrupt reaches the command there
  profile: {user: dev}
  do:
    - shell: {tty: true, script: 'echo mine > $(tty); sudo test -t 0'}
    - shell:
        tty: true
        script: trap 'touch caught; exit 130' INT; echo ready; read never
        interrupt: {by: INT, output: ready}
  expect: [file: caught]
- case: a prompt that gets no answer meets its deadline
  do: [shell: {tty: true, within: 1s, script: read answer}]
  gives: failed at shell
  says: [did not return within 1s]
- case: a secret on a terminal is redacted and caught
  do: [shell: {tty: true, stdin: "${{ canary }}\n", script: 'stty -echo; read token; echo "got $token"'}]
  expect: [secrets: {id: fails, in: output}]
  gives: failed at secrets
  says: [the canary is in the stdout]
  never-says: ["canary-[0-9a-f]{24}"]
