title: uv tool 0.13.15
init:
  create:
  - ./make_wheel.py ${{ name }}
  - uv tool install --offline --no-index --python /usr/bin/python3 --find-links ${{ home }}/wheels ${{ name }}
  status: uv tool list
  destroy: uv tool uninstall ${{ name }}
  works: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
