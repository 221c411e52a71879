version: 1
title: A corrupt registry is left as it is, or kept aside and rebuilt, and the containers stay
contract: {about: a readable registry, strikes: [create, status]}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  # A rebuild must also bring back an instance that no command asks about.
  - name: neighbour
    do:
      - tool: {verb: create, name: "${{ name }}c", exit: any}
  - name: damage
    do:
      - damage-file: {path: "${{ registry_file }}", how: garbage}
  - name: commands
    do:
      - tool: {verb: create, name: "${{ name }}b", exit: any}
      - tool: {id: status, verb: status, exit: any, within: 30s}
    expect:
      - one-of:
          id: file
          lists:
            - - file: {path: "${{ registry_file }}", state: preserved, may-grow: true}
            - - file: {path: "${{ registry_file }}", state: preserved, may-move: true}
              - registry-entry: {state: preserved, may-gain: true, since: neighbour}
              - registry-entry: {state: preserved, may-gain: true, since: neighbour, name: "${{ name }}c"}
      - container: preserved
single:
  title: A corrupt registry is left as it is, or kept aside and rebuilt, and the containers stay
  phases:
    - name: onboard
      do: [tool: create]
      require: [registry-entry: present, works]
    - name: damage
      do: [damage-file: {path: "${{ registry_file }}", how: garbage}]
    - name: commands
      do: [tool: {id: status, verb: status, exit: any, within: 30s}]
      expect:
        - one-of:
            id: file
            lists:
              - - file: {path: "${{ registry_file }}", state: preserved, may-grow: true}
              - - file: {path: "${{ registry_file }}", state: preserved, may-move: true}
                - registry-entry: {state: preserved, may-gain: true, since: onboard}
        - container: preserved
