title: Podman 4.3.1
bugs:
- findings: [recovers-2e1fac91]
  harm: A killed `start` keeps the container's address, so the next `start` fails once
  confirmed: By hand
- findings: [rerun-99b118a1]
  harm: If the disk is full at its first use, Podman goes on refusing once there is room
  confirmed: '`checkAndRecordOverlaySupport` caches that the kernel has no overlay'
- findings:
    [podman/survives-power-cut, works-63ef63c2, works-ff7733b6, finished-f9c368b5, finished-857bb364, finished-ded4aefb, finished-1a07e721,
    finished-eb17a34b, finished-bf7da75a, finished-445d1c44]
  harm: After a power cut, a new container is listed but will not start
  confirmed: 'By hand: its layer cannot be mounted'
- findings: [podman/corrupt-registry]
  harm: '`run` replaces a damaged `containers.json`, and all storage records are lost'
  confirmed: By hand
- findings: [podman/status-tells-the-truth, recovers-e392b23a]
  harm: A container that was killed with its conmon is shown as running, and `start` does nothing
  confirmed: By hand, even with `--sync`
- findings: [podman/killed-create-leaves-no-layer]
  harm: A killed `run` leaves a layer that nothing owns
  confirmed: It is still there after `system prune`
