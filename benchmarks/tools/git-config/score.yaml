title: git config 2.39.5
init:
  create: git config --global alias.${{ name }} log
  status: git config --global alias.${{ name }}
  destroy: git config --global --unset alias.${{ name }}
bugs:
- findings: [unsynced-efecdc28]
  harm: A power cut after a change empties all of `~/.gitconfig`
  confirmed: 'By hand: strace shows a rename and no sync'
by-design:
  half-done-5c24da8e: Git leaves a stale lock for the user to remove.
