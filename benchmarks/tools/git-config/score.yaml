title: git config 2.39.5
init:
  create: git config --global alias.${{ name }} log
  status: git config --global alias.${{ name }}
  destroy: git config --global --unset alias.${{ name }}
