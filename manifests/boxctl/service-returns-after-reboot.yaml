version: 1
title: After a reboot the service comes back in the same container, stays up and has its data
phases:
  - name: onboard
    do:
      - tool: {verb: create, args: --port 18789}
      - tool: {verb: connect, args: "-- sh -c 'echo workspace > /data/index.html'"}
    require:
      - http: {url: "http://127.0.0.1:18789/", contains: workspace, eventually: 10s}
  - name: reboot
    do:
      - reboot
    expect:
      - container: {id: stable, state: running, restarts: 0, stays: 1s}
      - container: preserved
      - volume: {state: preserved, file: index.html}
      - http: {url: "http://127.0.0.1:18789/", contains: workspace, eventually: 10s}
