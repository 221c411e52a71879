# git's aliases as instances: a real tool that is quick, and has no daemon. The README drafts this profile.
version: 1
command: git
verbs:
  create: config --global alias.${{ name }} log
  status: config --global alias.${{ name }}
  destroy: config --global --unset alias.${{ name }}
autostart: true
state: [~/.gitconfig]
registry: {file: ~/.gitconfig, format: ini, entry: 'alias."${{ name }}"', may-be-empty: true}
