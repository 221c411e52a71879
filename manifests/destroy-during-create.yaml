version: 1
title: A destroy that overtakes a create leaves the whole instance or nothing of it
phases:
  - name: race
    do:
      - race: {verb: create, rival-verb: destroy, same-instance: true, exit: any}
    expect: [promise: order]
