version: 1
title: When a session is gone because its container has exited, boxctl says so and gives a command that recovers it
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
      - stop-container
      - tool: {id: send, verb: send, args: date, exit: nonzero}
      - tool: {verb: output, exit: nonzero, capture: {hint: "recover with: (.*)"}}
    expect:
      - output: {id: cause, of: send, contains: "cause: container_exited"}
      - file: {id: worktree, path: "~/.boxctl/worktrees/${{ name }}", state: preserved}
      - output:
          contains:
            - "cause: container_exited"
            - worktrees/${{ name }} (present)
            - "port: ${{ port }} (free)"
            - "container: exited (code 0)"
      - records: {path: "~/.boxctl/logs/${{ name }}/boxctl.jsonl", any: {type: session_drop, cause: container_exited}}
      - command: git -C repo rev-parse --verify boxctl/${{ name }}
  - name: recover
    do:
      - run: ${{ hint }}
      - tool: {verb: send, args: "'cat /repo/notes'"}
    expect:
      - command: {verb: output, matches: ^unsaved, eventually: 10s}
