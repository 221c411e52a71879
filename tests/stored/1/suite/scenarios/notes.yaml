version: 1
tool: notes
scenarios:
  - manifest: extensions
  - manifest: wrong-note
  - manifest: nothing-to-halt
  - test: test_notes.py::test_listed
    needs: [argument-watch]
