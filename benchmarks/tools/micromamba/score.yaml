title: micromamba 2.9.0
init:
  create: micromamba create -q -y --offline -r ${{ home }}/mamba -n ${{ name }}
  status: micromamba list -r ${{ home }}/mamba -n ${{ name }}
  destroy: micromamba env remove -q -y -r ${{ home }}/mamba -n ${{ name }}
