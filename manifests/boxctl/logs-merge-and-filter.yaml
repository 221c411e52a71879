version: 1
title: Logs are merged with the agent's own history, oldest first, and can be filtered and exported
phases:
  - name: onboard
    do:
      - tool: create
      - tool:
          verb: connect
          args: -- tee /data/history.jsonl
          stdin: |
            {"time": "2001-01-01T00:00:00.000Z", "text": "the first thought"}
            {"time": "2001-01-02T00:00:00.000Z", "text": "the needle in the middle"}
      - tool: {verb: run, args: [sh, -c, "echo fine; echo error: it broke"]}
  - name: merge
    do:
      - tool: {verb: logs, args: --json}
    expect:
      - records: {any: {source: history, message: the needle in the middle}}
      - output: {matches: '(?s)first thought.*needle.*"fine".*process_exit'}
  - name: filter
    do:
      - tool: {verb: logs, args: --json --level error}
    expect:
      - records: {count: 1, all: {message: "error: it broke"}}
      - command: {verb: logs, args: --grep needle --source history, contains: needle, lacks: thought}
  - name: export
    do:
      - tool: {verb: logs, args: --grep needle --export logs.tar.gz}
      - run: tar -xzOf logs.tar.gz events.jsonl
    expect:
      - records: {count: 1, all: {source: history}}
      - file: {path: logs.tar.gz, mode: 0600}
