version: 1
title: Two creates at once keep both instances
contract: {about: [containers, state], strikes: create, needs-two: true}
phases:
  - name: race
    do:
      - race: {verb: create, rival: "${{ name }}b", may-refuse: true}
    expect:
      - registry-entry: {id: first entry, state: present}
      - registry-entry: {id: second entry, state: present, name: "${{ name }}b"}
      - container: {id: first container, state: present}
      - container: {id: second container, state: present, name: "${{ name }}b"}
      - works: {id: first works}
      - works: {id: second works, name: "${{ name }}b"}
  # A create that reads the registry only after its slow work gets through the first race, even with no lock.
  - name: race for the registry
    do:
      - race: {verb: create, name: "${{ name }}c", rival: "${{ name }}d", before: registry, may-refuse: true}
    expect:
      - registry-entry: {id: first entry, state: present, name: "${{ name }}c"}
      - registry-entry: {id: second entry, state: present, name: "${{ name }}d"}
  - name: race after reading
    do:
      - race: {verb: create, name: "${{ name }}e", rival: "${{ name }}f", before: first-write, may-refuse: true}
    expect:
      - registry-entry: {id: first entry, state: present, name: "${{ name }}e"}
      - registry-entry: {id: second entry, state: present, name: "${{ name }}f"}
      - works: {id: first works, name: "${{ name }}e"}
      - works: {id: second works, name: "${{ name }}f"}
  - name: race for a port
    do:
      - race: {verb: create, name: "${{ name }}g", rival: "${{ name }}h", before: port, may-refuse: true}
    expect:
      - works: {id: first works, name: "${{ name }}g"}
      - works: {id: second works, name: "${{ name }}h"}
