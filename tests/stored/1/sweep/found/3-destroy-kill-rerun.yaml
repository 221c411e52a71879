# Found by `outlast sweep`. It failed at rerun/rerun.
# `destroy` was killed. Then neither running the verb again nor destroying first works.
version: 1
title: 'destroy: kill at rename ~/.gitconfig'
phases:
  - name: neighbour
    do:
      - tool:
          verb: create
          name: n${{ name }}
    require:
      - works:
          name: n${{ name }}
  - name: instance
    do:
      - tool: create
    require:
      - works
  - name: fault
    do:
      - tool:
          id: fault
          verb: destroy
          interrupt:
            by: KILL
            rename: ~/.gitconfig
  - name: status
    do:
      - tool:
          id: status
          verb: status
          exit: any
          within: 30s
  - name: recovery
    require:
      - works:
          id: neighbour works
          name: n${{ name }}
          eventually: 30s
  - name: rerun
    expect:
      - one-of:
          id: rerun
          lists:
            - - command:
                  verb: destroy
            - - command:
                  verb: destroy
                  exit: any
              - command:
                  verb: create
              - command:
                  verb: destroy
