#!/bin/sh
# Build the Debian guest that `make test-vm` reboots: DIR/disk.img, vmlinuz, initrd and the keys to reach it.
set -eu
out=$1
root=$out/root
rm -rf "$out"
mkdir -p "$out"
packages=systemd-sysv,udev,kmod,dbus,iproute2,procps,sudo,openssh-server,python3,busybox-static,docker.io
# With these, the guest can run Outlast itself, on cgroup v2.
packages=$packages,e2fsprogs,iptables,dbus-user-session,libpam-systemd,polkitd
debootstrap --variant=minbase --include=$packages,linux-image-cloud-amd64 bookworm "$root" > "$out/debootstrap.log"

ssh-keygen -q -t ed25519 -N '' -C '' -f "$out/key"
chroot "$root" useradd --create-home --shell /bin/sh --groups docker --password '*' ci
install -D "$out/key.pub" "$root/home/ci/.ssh/authorized_keys"
echo 'ci ALL=(root) NOPASSWD: /usr/bin/systemctl, /usr/bin/env' > "$root/etc/sudoers.d/ci"
echo "guest $(cut -d' ' -f1,2 "$root/etc/ssh/ssh_host_ed25519_key.pub")" > "$out/known_hosts"
echo guest > "$root/etc/hostname"
echo '127.0.0.1 localhost guest' > "$root/etc/hosts"
# Without noauto_da_alloc, ext4 hides a missing fsync.
echo '/dev/vda / ext4 defaults,noauto_da_alloc 0 0' > "$root/etc/fstab"
printf '[Match]\nType=ether\nName=e*\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' > "$root/etc/systemd/network/wired.network"
chroot "$root" systemctl --quiet enable systemd-networkd
chroot "$root" systemctl --quiet mask systemd-networkd-wait-online

cp "$root"/boot/vmlinuz-* "$out/vmlinuz"
cp "$root"/boot/initrd.img-* "$out/initrd"
rm -rf "$root"/var/cache/apt/archives/*.deb
mke2fs -q -t ext4 -d "$root" "$out/disk.new" 3G
rm -rf --one-file-system "$root"
mv "$out/disk.new" "$out/disk.img"
