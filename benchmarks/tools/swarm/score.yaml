title: Docker swarm 20.10.24
init:
  setup: docker swarm init --advertise-addr 127.0.0.1
  create: docker service create --name ${{ name }} --no-resolve-image --init --mount type=volume,src=${{ name }},dst=/data outlast/busybox sleep 86400
  status: docker service ps ${{ name }}
  destroy: docker service rm ${{ name }}
by-design:
  tool-1e3e92b3: Docker's client sets no time limit on a call to the engine.
  destroy-ce724988: A named volume outlives its service.
