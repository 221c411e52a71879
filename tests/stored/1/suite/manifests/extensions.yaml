version: 1
title: A suite's own steps and probes
phases:
  - name: onboard
    do: [tool: create]
    require: [registry-entry: present, container: running]
  - name: write
    do:
      - write-note: {text: "for ${{ name }}", id: first}
      - shell: >-
          python3 -c 'import socket, time; s = socket.socket(socket.AF_UNIX); s.bind("/tmp/notes.sock");
          s.listen(); time.sleep(600)' >/dev/null 2>&1 &
    expect:
      - note-says: {text: "for ${{ name }}", stays: 100ms}
      - note-is-new
      - key-is-private
      - has-storage
      - is-served: {eventually: 60s}
      - has-gateway
      - tool-answers
  - name: halt
    do: [halt: {grace: 30s}]
    expect: [was-halted, note-is-new: {since: onboard}]
