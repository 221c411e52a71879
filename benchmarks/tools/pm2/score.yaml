title: pm2 7.0.4
bugs:
- findings: [pm2/survives-power-cut, finished-edfd1fee, neighbour-2f1b0a66, works-63ef63c2]
  harm: A power cut after `save` loses every saved app, and the backup
  confirmed: '`lib/API/Startup.js` syncs neither file'
- findings: [pm2/save-on-a-full-disk, half-done-f879cbb1]
  harm: A kill or a full disk during `save` empties the list of apps
  confirmed: The same code truncates each file before it writes
- findings: [pm2/concurrent-creates, no-lock-139e6e32]
  harm: Two commands at once lose the dump, or one of its apps
  confirmed: The same code takes no lock
- findings: [pm2/shutdown-on-a-full-disk, entry-6c43b401]
  harm: A shutdown on a full disk loses every saved app
  confirmed: '`dumpProcessList` rewrites the dump in place as the daemon stops'
- findings: [tool-3b7c771f, tool-06412d99]
  harm: A command goes on waiting for a daemon that is frozen, or has died on a full disk
  confirmed: By hand, for 40 seconds
