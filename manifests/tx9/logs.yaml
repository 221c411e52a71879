version: 1
title: Logs are JSON Lines that can be filtered and exported, without the box's token
phases:
  - name: create
    do:
      - tool: {verb: create, args: --agent-cpus 2 --executor-cpus 1}
  - name: query
    do:
      - tool: {verb: logs, args: --json --source agent --tail 2000}
    expect:
      - records: {all: {schema: tx9.event.v1, source: agent}, any: {type: process_start}}
  - name: export
    do:
      - tool: {verb: logs-export, args: --output logs.tar.gz}
      - run: tar -xzOf logs.tar.gz events.jsonl
    expect:
      - file: {path: logs.tar.gz, mode: 0600}
      - records: {all: {schema: tx9.event.v1}}
      # The token is tx9's own making, so it is read on the host and never shown to the harness.
      - command:
          shell: |
            sed -n 's/^EXECUTOR_MCP_TOKEN=//p' ${{ registry_file }} > token
            test -s token
            ! tar -xzOf logs.tar.gz | grep -qFf token
