title: etcd 3.4.23
init:
  create: etcdctl role add ${{ name }}
  status: etcdctl role get ${{ name }}
  destroy: etcdctl role delete ${{ name }}
  put: etcdctl put /${{ name }}/note ${{ value }}
  get: etcdctl get /${{ name }}/note
  boot: etcd --data-dir /var/lib/etcd-demo
bugs:
- findings: [status-4bb49ccd, status-78e213d9, status-f9656952, status-91bf4316, status-a4f38f5e, tool-3b7c771f]
  harm: '`etcdctl role get` hangs while the server is down'
  confirmed: By hand
- findings: [reboot-f7a985c8, reboot-cae80589, reboot-125ba9f4]
  harm: After a crash in its first start, the server never serves again
  confirmed: By hand
