title: Podman 4.3.1
bugs:
- findings: [recovers-2e1fac91, destroy-7aa91116, half-done-bcf3ebca]
  harm: A kill while a container's network is set up leaves its address taken, so the next `start` fails once
  confirmed: By hand
- findings: [rerun-99b118a1]
  harm: If the disk is full at its first use, Podman goes on refusing once there is room
  confirmed: '`checkAndRecordOverlaySupport` caches that the kernel has no overlay'
- findings: [podman/survives-power-cut]
  harm: After a power cut, a new container is listed but will not start
  confirmed: 'By hand: its layer cannot be mounted'
- findings: [podman/corrupt-registry]
  harm: '`run` replaces a damaged `containers.json`, and all storage records are lost'
  confirmed: By hand
- findings: [podman/status-tells-the-truth, recovers-e392b23a]
  harm: A container that was killed with its conmon is shown as running, and `start` does nothing
  confirmed: By hand, even with `--sync`
- findings: [podman/killed-create-leaves-no-layer, destroy-88344799]
  harm: A killed `run` or `rm` leaves a layer that nothing owns
  confirmed: It is still there after `system prune`
