title: Docker swarm 20.10.24
init:
  setup: docker swarm init --advertise-addr 127.0.0.1
  create: docker service create --name ${{ name }} --no-resolve-image --init --mount type=volume,src=${{ name }},dst=/data outlast/busybox sleep 86400
  status: docker service ps ${{ name }}
  destroy: docker service rm ${{ name }}
