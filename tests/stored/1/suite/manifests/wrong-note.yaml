version: 1
title: A suite's own probe fails
phases:
  - name: write
    do: [write-note: one thing]
    expect: [note-says: another]
