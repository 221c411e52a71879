title: LXC 5.0.2
init:
  create: lxc-create -n ${{ name }} -t busybox
  status: lxc-info -n ${{ name }}
  destroy: lxc-destroy -n ${{ name }}
bugs:
- findings: [unsynced-ed8fcb6d, unsynced-4d5151b8]
  harm: A power cut empties a new container's `config`, or loses the container
  confirmed: The empty file by hand, and `liblxc` imports no function that syncs
- findings: [half-done-7c41367c]
  harm: After a cut during `lxc-create`, the name can be neither created nor destroyed
  confirmed: '`create_partial` uses `O_EXCL`, and `lxc-destroy` needs a `config`'
- findings: [half-done-8ada6b10]
  harm: A killed `lxc-destroy` leaves files that a second one refuses to remove
  confirmed: '`container_destroy` does not remove `config` last'
- findings: [tool-06412d99]
  harm: '`lxc-create` crashes on a full disk, before it cleans up'
  confirmed: '`__lxcapi_create` frees `lxc_conf`, and then reads it on that error'
- findings: [no-lock-139e6e32]
  harm: '`lxc-destroy` during `lxc-create` leaves part of a configuration, and both exit 0'
  confirmed: Nothing that destroys acts on `LXC_CREATE_ONGOING`
