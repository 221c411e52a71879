version: 1
title: A create that is killed before it has recorded its container leaves no layer for ever
phases:
  - name: kill
    do:
      - tool: {verb: create, interrupt: {by: KILL, rename: "${{ registry_file }}"}}
    require:
      - registry-entry: absent
  - name: tidy
    do:
      - tool: create
      - tool: destroy
      - tool: {args: system prune --force}
    expect:
      # Only a container's layer lies on another, because the image has just one.
      - census: {of: files, matching: /var/lib/containers/storage/overlay/*/lower, most: 0}
