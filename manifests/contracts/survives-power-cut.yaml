version: 1
title: A power cut just after a create loses neither that instance nor an older one
contract: {strikes: create}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: power cut
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - power-cut
    expect: [promises: {waive: [census, destroy]}]
  # This cut also undoes the renames that were not synced.
  - name: worse cut
    do:
      - put-data
      - tool: {verb: create, name: "${{ name }}c"}
      - power-cut: everything
    expect: [promises: {waive: [census, destroy]}]
single:
  title: A power cut just after a create loses neither the instance nor the data that is then put in
  phases:
    - name: power cut
      do: [tool: create, power-cut]
      expect: [promises: {waive: [census, destroy]}]
    - name: worse cut
      do: [put-data, tool: status, power-cut: everything]
      expect: [promises: {waive: [census, destroy]}]
