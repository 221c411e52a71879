title: distrobox 1.4.2
bugs:
- findings: [distrobox/survives-power-cut, finished-d6ff8fe2, finished-1b3c6592]
  harm: A power cut loses a new box's menu entry
  confirmed: '`distrobox-generate-entry` never syncs'
- findings: [distrobox/killed-before-the-menu-entry]
  harm: After a kill, a second `create` exits 0 and never makes the menu entry
  confirmed: It exits as soon as it sees the container
- findings: [distrobox/create-is-refused]
  harm: '`create` exits 0 when Docker refuses'
  confirmed: The script ends with a `printf`
- findings: [distrobox/status-with-engine-hung]
  harm: '`list` goes on waiting for a hung engine'
  confirmed: It runs `docker ps` with no limit
- findings: [distrobox/destroy-leaves-nothing]
  harm: Each `rm` leaves a volume
  confirmed: '`distrobox-rm` does not pass `--volumes`'
