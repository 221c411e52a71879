title: rclone config 1.60.1
init:
  create: rclone config create ${{ name }} alias remote /usr/share/misc
  status: 'rclone lsd ${{ name }}:'
  destroy: rclone config delete ${{ name }}
bugs:
- findings: [lost-update-600c0bd1]
  harm: Of two changes at once, one is lost
  confirmed: 'By hand: six commands exited 0, and one remote was kept'
- findings: [half-done-aaf21a3b]
  harm: A kill during a change leaves no configuration
  confirmed: The source moves the old file away before it renames the new one
- findings: [ignored-error-97e0b5e1, ignored-error-5a8c1ec4, ignored-error-8c05cad6, ignored-error-d603ab16]
  harm: On a full disk, a change is not saved and the command exits 0
  confirmed: '`SaveConfig` only logs the error'
- findings: [unsynced-folder-89c328e7]
  harm: A power cut brings back a deleted remote
  confirmed: The source syncs the file, but not its folder
