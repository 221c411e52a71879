version: 1
command: git
env: {GIT_AUTHOR_NAME: a, GIT_AUTHOR_EMAIL: a@example.invalid, GIT_COMMITTER_NAME: a, GIT_COMMITTER_EMAIL: a@example.invalid}
verbs:
  create:
    commands:
      - init -q ${{ home }}/${{ name }}
      - -C ${{ home }}/${{ name }} commit -q --allow-empty -m start
  status: -C ${{ home }}/${{ name }} log --oneline
  destroy: {run: "rm -rf ${{ home }}/${{ name }}", stand-in: true}
autostart: true
state: ["~/${{ name }}"]
registry: none
