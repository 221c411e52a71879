"""The `container` host: the isolated host's keeper, in a container that testcontainers starts. It needs no root.

The container sees the machine's files read-only and runs the machine's own Python and dockerd from them, so no image
has to be pulled or built.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from outlast.errors import Inconclusive
from outlast.hosts.base_host import PYTHON
from outlast.hosts.client.channel import agent_command
from outlast.hosts.disposable.host import DisposableHost
from outlast.hosts.docker import engine, images
from outlast.hosts.docker.endpoint import machine_endpoint

# The keeper makes the host's cgroups among the machine's, so that the hosts of a run can share a limit.
# It takes pivot_root: after a chroot, `docker exec` would land in this container's own root.
# The machine's /run is hidden. With systemd-resolved, /etc/resolv.conf leads there, and the route out needs that.
ENTER_MACHINE = """
set -e
for path in $(cut -d' ' -f2 /proc/mounts | grep ^/machine/sys/fs/cgroup); do mount -o remount,bind,rw "$path"; done
mount --make-rprivate /
mount -t proc proc /machine/proc
mkdir -p /dev/net && { [ -e /dev/net/tun ] || mknod /dev/net/tun c 10 200; }
mount -o bind /machine/dev/shm /dev/shm
mount -o rbind /dev /machine/dev
resolver=$(chroot /machine /usr/bin/realpath -m /etc/resolv.conf)
name_servers=$(cat "/machine$resolver" || true)
mount -t tmpfs tmpfs /machine/run
case $resolver in /run/*) mkdir -p "/machine${resolver%/*}" && echo "$name_servers" > "/machine$resolver" ;; esac
for name in link store; do mkdir /machine/run/$name && mount -o bind /$name /machine/run/$name; done
cd /machine && mkdir run/old && pivot_root . run/old && cd /
/run/old/bin/busybox umount -l /run/old
export PATH="$MACHINE_PATH"
exec "$@"
"""
DEVICES = ["b 7:* rwm", "c 10:237 rwm", "c 10:200 rwm"]  # These are for the keeper: loop devices, their control, tun.


class ContainerHost(DisposableHost):
    name = "container"

    @classmethod
    def problem(cls) -> str | None:
        if missing := super().problem():
            return missing
        try:
            endpoint = machine_endpoint()
            engine.connect(endpoint, limit_s=10).close()
        except Inconclusive as error:
            return f"{error}; start it, and join its group with `sudo usermod -aG docker $USER`"
        on_this_machine = endpoint["DOCKER_HOST"].startswith("unix://")
        return None if on_this_machine else "it needs an engine on this machine: unset DOCKER_HOST"

    def _disks_place(self) -> str:
        return f"Docker's volumes or of {super()._disks_place()}"

    def _start_keeper(self, link: Path, env: dict[str, str]) -> Callable[[], str | None]:
        # testcontainers is slow to import, and every run imports this module to choose its host.
        from docker.types import Mount
        from testcontainers.core.config import testcontainers_config
        from testcontainers.core.container import DockerContainer

        # Ryuk, which testcontainers cleans up with, needs a registry. The lifeline and the ledger do its job.
        testcontainers_config.ryuk_disabled = True
        endpoint = machine_endpoint()
        labels = {"outlast.owner": self.token}
        with engine.connect(endpoint) as client:
            images.provide_busybox_once(client)
        self._claim.own_objects(endpoint, labels)
        container = DockerContainer(images.BUSYBOX, docker_client_kw={"environment": endpoint})
        container.image = images.BUSYBOX  # It is in no registry, whatever prefix testcontainers is set to add.
        container.with_name(f"outlast-{self.token}").with_env("MACHINE_PATH", env["PATH"])
        container.with_command(
            ["sh", "-c", ENTER_MACHINE, "sh", *agent_command(PYTHON, "machine.keeper", "/run/link", "/run/store")]
        )
        container.with_kwargs(
            labels=labels,
            # The host itself has a network namespace of its own either way.
            network_mode="host" if self._has_route_out else "none",
            cgroupns="host",
            # The keeper needs SYS_TIME to restart the uptime. The host itself does not get it.
            cap_add=["SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE", "SYS_TIME"],
            security_opt=["seccomp=unconfined", "apparmor=unconfined", "label=disable"],
            device_cgroup_rules=DEVICES,
            mounts=[
                Mount("/machine", "/", type="bind", read_only=True),
                Mount("/link", str(link), type="bind"),
                Mount("/store", None, labels=labels),
            ],
        )
        self._undo.callback(container.get_docker_client().client.close)
        started = container.start().get_wrapped_container()

        def last_words() -> str | None:
            started.reload()
            if started.status != "exited":
                return None
            return str(started.logs(tail=1).decode(errors="replace").strip())

        return last_words
