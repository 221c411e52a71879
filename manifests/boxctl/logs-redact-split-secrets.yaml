version: 1
title: A secret that the workload writes in two halves reaches neither the log nor its export
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: split secret
    do:
      - tool:
          verb: run
          args: [sh, -c, 'printf "key ${BOXCTL_TOKEN:0:12}"; sleep 1; echo "${BOXCTL_TOKEN:12}"']
          env: {BOXCTL_TOKEN: "${{ canary }}"}
      - tool: {verb: logs, args: --export logs.tar.gz}
    expect:
      - secrets: hidden
      - records: {path: "~/.boxctl/logs/${{ name }}/agent.jsonl", any: {message: "key [REDACTED]"}}
