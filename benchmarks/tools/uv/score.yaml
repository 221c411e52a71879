title: uv tool 0.13.15
init:
  create:
  - ./make_wheel.py ${{ name }}
  - uv tool install --offline --no-index --python /usr/bin/python3 --find-links ${{ home }}/wheels ${{ name }}
  status: uv tool list
  destroy: uv tool uninstall ${{ name }}
  works: sh -c '${{ home }}/.local/bin/${{ name }} || exit 1'
bugs:
- findings: [unsynced-7ecac1de]
  harm: A power cut after an install empties the tool's receipt
  confirmed: By hand
- findings: [unsynced-db554463]
  harm: A power cut damages the cache, and the install then fails each time
  confirmed: By hand
- findings: [half-done-1e3de130, destroy-db0ba9cc]
  harm: A killed `uninstall` leaves the program's link for good
  confirmed: By hand
- findings: [half-done-94fa8393]
  harm: After a full disk, the next install goes into the system's Python
  confirmed: By hand
