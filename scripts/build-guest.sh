#!/bin/sh
# Build a Debian 13 guest for `make test-vm`, in .tools/guests/NAME: its disks, its kernel, and the keys to reach it.
#
#   runner  is like GitHub's: amd64, AppArmor, systemd-resolved, and an /etc/environment that sets XDG variables.
#   spark   is like a DGX Spark: aarch64, with /var on a disk of its own and /var/lib/docker a link to another place.
#
# It has Outlast's dependencies in /opt/outlast, and the tests install the wheel there. Run it as root, on Linux 6.7 or
# later. The emulator for foreign programs is registered in a user namespace, so the machine's own list stays as it is.
set -eu
cd "$(dirname "$0")/.."
name=$1
out=$PWD/.tools/guests/$name
root=$out/root
case $name in
    runner) arch=amd64 machine=x86_64 ;;
    spark) arch=arm64 machine=aarch64 ;;
    *) echo "unknown guest '$name'; choose runner or spark" >&2; exit 2 ;;
esac

if [ "${2:-}" != inside ]; then
    rm -rf --one-file-system "$out"
    mkdir -p "$out"
    mkfifo "$out/ready"
    # The namespace has every user of the machine, because packages give their files to many.
    unshare --user --mount --pid --fork --kill-child \
        sh -c 'echo > "$0"; read -r _ < "$0"; exec "$@"' "$out/ready" sh "$0" "$name" inside &
    read -r _ < "$out/ready"
    for map in uid_map gid_map; do echo '0 0 65536' > "/proc/$!/$map"; done
    echo > "$out/ready"
    wait $!
    exit
fi

if [ "$machine" != "$(uname -m)" ]; then
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat "/usr/lib/binfmt.d/qemu-$machine.conf" > /proc/sys/fs/binfmt_misc/register
fi
packages=systemd-sysv,udev,kmod,dbus,iproute2,procps,sudo,openssh-server,python3,busybox-static,docker.io,docker-cli
packages=$packages,e2fsprogs,xfsprogs,iptables,dbus-user-session,libpam-systemd,polkitd,slirp4netns
packages=$packages,apparmor,systemd-resolved,tiny-initramfs,linux-image-cloud-$arch
mmdebstrap --quiet --mode=root --skip=check/qemu --architectures=$arch --variant=apt --include=$packages \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    trixie "$root" 'deb http://deb.debian.org/debian trixie main'

chroot "$root" python3 -m venv --without-pip /opt/outlast
.venv/bin/uv pip install --quiet --target "$(echo "$root"/opt/outlast/lib/python3.*)/site-packages" --link-mode copy \
    --python-version 3.13 --python-platform "$machine-manylinux_2_36" --constraint requirements.lock -r pyproject.toml pip
chroot "$root" /opt/outlast/bin/python -m compileall -qq /opt/outlast/lib

ssh-keygen -q -t ed25519 -N '' -C '' -f "$out/key"
chroot "$root" useradd --create-home --uid 1001 --shell /bin/sh --groups docker --password '*' ci
chroot "$root" chown -R ci /opt/outlast
install -D "$out/key.pub" "$root/home/ci/.ssh/authorized_keys"
echo 'ci ALL=(root) NOPASSWD: /usr/bin/systemctl, /usr/bin/env' > "$root/etc/sudoers.d/ci"
echo "guest $(cut -d' ' -f1,2 "$root/etc/ssh/ssh_host_ed25519_key.pub")" > "$out/known_hosts"
echo guest > "$root/etc/hostname"
echo '127.0.0.1 localhost guest' > "$root/etc/hosts"
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
printf '[Match]\nType=ether\nName=e*\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' > "$root/etc/systemd/network/wired.network"
chroot "$root" systemctl --quiet enable systemd-networkd systemd-resolved
chroot "$root" systemctl --quiet mask systemd-networkd-wait-online apt-daily.timer apt-daily-upgrade.timer
# Without noauto_da_alloc, ext4 hides a missing fsync.
echo '/dev/vda / ext4 defaults,noauto_da_alloc 0 0' > "$root/etc/fstab"

cp "$root"/boot/vmlinuz-* "$out/vmlinuz"
chroot "$root" mktirfs -m no -M no --include-modules=virtio_blk -o /initrd "$(ls "$root/lib/modules")"
mv "$root/initrd" "$out/initrd"

if [ "$name" = runner ]; then
    printf 'XDG_CONFIG_HOME=/home/ci/.config\nXDG_RUNTIME_DIR=/run/user/1001\n' > "$root/etc/environment"
else
    rm -rf "$root/var/lib/docker"
    mkdir -p "$root/raid/docker"
    ln -s /raid/docker "$root/var/lib/docker"
    mke2fs -q -t ext4 -d "$root/var" "$out/var.img" 12G
    find "$root/var" -mindepth 1 -delete
    echo '/dev/vdb /var ext4 defaults 0 0' >> "$root/etc/fstab"
fi

mke2fs -q -t ext4 -d "$root" "$out/disk.new" 12G
rm -rf --one-file-system "$root"
mv "$out/disk.new" "$out/disk.img"
