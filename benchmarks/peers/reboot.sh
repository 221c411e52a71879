# Usage: reboot.sh SCENARIOS INIT CGROUP, in a folder that has a static busybox.
# This is the scenario with a real reboot as plain shell: a bare dockerd, started twice in new namespaces.
set -eu

start_engine() {
    for folder in /run /etc/docker /opt; do mount -t tmpfs none $folder; done
    cat /proc/sys/kernel/random/uuid > /run/boot_id
    mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
    ip link set lo up
    export DOCKER_HOST=unix:///run/docker.sock
    dockerd --data-root "$HOME/engine" --cgroup-parent "/$CGROUP" -H $DOCKER_HOST 2>/run/log &
    engine=$!
    until [ -S /run/docker.sock ]; do kill -0 $engine; sleep 0.01; done
    docker ps -q  # This waits until the engine has restored its containers.
    "$BOXCTL" gateway start
}

first_boot() {
    start_engine
    docker import --change ENV\ PATH=/bin root.tar outlast/busybox
    "$BOXCTL" create box
    grep -q '"box"' ~/.boxctl/boxes.json
    docker ps -q --filter label=boxctl.dev/box=box > ~/container
    test -s ~/container
    cp ~/.boxctl/boxes.json /proc/sys/kernel/random/boot_id ~
    kill $engine
    wait $engine
}

second_boot() {
    start_engine
    test "$(cat ~/boot_id)" != "$(cat /proc/sys/kernel/random/boot_id)"
    "$BOXCTL" box status || true
    test -x "$BOXCTL"
    cmp ~/boxes.json ~/.boxctl/boxes.json
    test "$(cat ~/container)" = "$(docker ps -aq --filter label=boxctl.dev/box=box)"
    "$BOXCTL" destroy box --yes
}

case $1 in *_boot) "$1"; exit ;; esac

if [ ! -e root.tar ]; then
    mkdir -p root/bin
    cp busybox root/bin
    for applet in $(./busybox --list); do [ "$applet" = busybox ] || ln -s busybox "root/bin/$applet"; done
    tar -cf root.tar -C root .
fi
export CGROUP="$3" HOME
for _ in $(seq "$1"); do
    HOME=$(mktemp -d -p "$PWD")
    for boot in first_boot second_boot; do
        unshare --pid --fork --kill-child --mount-proc --net --uts --ipc "$2" -- sh "$0" $boot
    done
    rm -r "$HOME"
done
