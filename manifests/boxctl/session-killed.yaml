version: 1
title: When a session is gone because it was killed and the container lives, boxctl says so and gives a command that recovers it
phases:
  - name: onboard
    do:
      - tool: make-repo
      - tool: {verb: create, args: --repo repo --port auto --session, capture: {port: 'port (\d+)'}}
      - tool: {verb: send, args: "'echo unsaved > /repo/notes'"}
    require:
      - file: {path: "~/.boxctl/worktrees/${{ name }}/notes", contains: unsaved, eventually: 10s}
  - name: drop
    do:
      - kill-process: tmux .*new-session
      - tool: {id: send, verb: send, args: date, exit: nonzero}
      - tool: {verb: output, exit: nonzero, capture: {hint: "recover with: (.*)"}}
    expect:
      - output: {id: cause, of: send, contains: "cause: session_killed"}
      - file: {id: worktree, path: "~/.boxctl/worktrees/${{ name }}", state: preserved}
      - output:
          contains:
            - "cause: session_killed"
            - worktrees/${{ name }} (present)
            - "port: ${{ port }} (listening)"
            - "container: running"
      - records: {path: "~/.boxctl/logs/${{ name }}/boxctl.jsonl", any: {type: session_drop, cause: session_killed}}
      - command: git -C repo rev-parse --verify boxctl/${{ name }}
  - name: recover
    do:
      - run: ${{ hint }}
      - tool: {verb: send, args: "'cat /repo/notes'"}
    expect:
      - command: {verb: output, matches: ^unsaved, eventually: 10s}
