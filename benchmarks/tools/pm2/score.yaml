title: pm2 7.0.4
bugs:
- findings: [pm2/survives-power-cut, unsynced-0c219bdf, finished-8c64ccef, finished-b450f2e0, neighbour-2f1b0a66, works-63ef63c2]
  harm: A power cut after `save` loses every saved app, and the backup
  confirmed: '`lib/API/Startup.js` syncs neither file'
- findings: [pm2/save-on-a-full-disk, registry-entry-1a6caeca, entry-dc1fabd5, entry-ad34ad4d, neighbour-44b46dab, neighbour-cffcb8df]
  harm: A kill or a full disk during `save` empties the list of apps
  confirmed: The same code truncates each file before it writes
- findings:
    [pm2/concurrent-creates, lost-update-d2f2dfdc, registry-entry-2caa3541, registry-entry-568eb4be, registry-entry-40cf4202, order-79b0bc41]
  harm: Two commands at once lose the dump, or one of its apps
  confirmed: The same code takes no lock
- findings: [pm2/shutdown-on-a-full-disk, entry-6c43b401]
  harm: A shutdown on a full disk loses every saved app
  confirmed: '`dumpProcessList` rewrites the dump in place as the daemon stops'
