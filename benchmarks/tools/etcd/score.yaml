title: etcd 3.4.23
init:
  create: etcdctl role add ${{ name }}
  status: etcdctl role get ${{ name }}
  destroy: etcdctl role delete ${{ name }}
  put: etcdctl put /${{ name }}/note ${{ value }}
  get: etcdctl get /${{ name }}/note
  boot: etcd --data-dir /var/lib/etcd-demo
