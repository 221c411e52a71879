title: Podman 4.3.1
