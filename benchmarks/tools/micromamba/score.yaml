title: micromamba 2.9.0
init:
  create: micromamba create -q -y --offline -r ${{ home }}/mamba -n ${{ name }}
  status: micromamba list -r ${{ home }}/mamba -n ${{ name }}
  destroy: micromamba env remove -q -y -r ${{ home }}/mamba -n ${{ name }}
bugs:
- findings: [unsynced-91812317]
  harm: A power cut empties the list of environments
  confirmed: The source never syncs `environments.txt`
- findings: [half-done-8e75a8b4]
  harm: A killed `env remove` drops other environments from that list
  confirmed: '`clean_environments_txt` writes in place'
- findings: [no-lock-139e6e32, lost-update-134e247d]
  harm: Two commands at once drop an environment from that list
  confirmed: The same code takes no lock
