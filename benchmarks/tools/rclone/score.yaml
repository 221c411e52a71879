title: rclone config 1.60.1
init:
  create: rclone config create ${{ name }} alias remote /usr/share/misc
  status: 'rclone lsd ${{ name }}:'
  destroy: rclone config delete ${{ name }}
