title: LXC 5.0.2
init:
  create: lxc-create -n ${{ name }} -t busybox
  status: lxc-info -n ${{ name }}
  destroy: lxc-destroy -n ${{ name }}
