#!/bin/sh
# Unpack the distribution's kernel into this folder for the host `vm`, unless there or in /boot one can be read already.
# This takes no root, and installs nothing, so the machine boots as it did.
set -eu
folder=$1
for image in /boot/vmlinuz-* "$folder"/boot/vmlinuz-*; do
    if [ -r "$image" ] && [ -d "${image%/boot/*}/lib/modules/${image##*/vmlinuz-}/kernel" ]; then exit; fi
done

newest_image() {
    for package in "linux-image-$(dpkg --print-architecture)" linux-image-generic; do
        apt-cache depends "$package" 2>/dev/null | grep -o 'linux-image-[0-9].*' || true
    done | head -n 1
}
[ -n "$(newest_image)" ] || [ "$(id -u)" != 0 ] || apt-get update -qq || true
image=$(newest_image)
if [ -z "$image" ]; then
    echo "There is no kernel in /boot that this account can read, and apt knows none. Run: sudo apt-get update"
    exit 1
fi

echo "Unpacking $image into $folder"
rm -rf "$folder" "$folder.new"
mkdir -p "$folder.new"
(
    cd "$folder.new"
    # Ubuntu has a kernel's modules in a package apart.
    # shellcheck disable=SC2046
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$image" $(apt-cache depends "$image" | grep -o 'linux-modules-[0-9].*')
    for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
    [ -e lib ] || ln -s usr/lib lib
    depmod --basedir . "${image#linux-image-}"
)
mv "$folder.new" "$folder"
