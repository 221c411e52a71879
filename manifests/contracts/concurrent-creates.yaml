version: 1
title: Two creates at once keep both instances
contract: {about: [containers, state], strikes: create}
phases:
  - name: race
    do:
      - race: {verb: create, rival: "${{ name }}b"}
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
      - race: {verb: create, name: "${{ name }}c", rival: "${{ name }}d", at-registry: true}
    expect:
      - registry-entry: {id: first entry, state: present, name: "${{ name }}c"}
      - registry-entry: {id: second entry, state: present, name: "${{ name }}d"}
