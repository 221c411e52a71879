version: 1
title: An instance survives a restart of the Docker engine with its data, and the tool goes on working
contract: {usually-about: Docker}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: engine restart
    do: [restart-engine]
    expect: [promises]
