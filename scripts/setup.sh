#!/bin/sh
# Install the Debian or Ubuntu packages whose programs are missing, and make .venv from requirements.lock.
# It removes nothing, starts no service, enables none for the next boot, and leaves an existing Docker as it is.
# Its arguments are the make goals to prepare for; the tests and the benchmark need more programs, the unit tests fewer.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH:/usr/sbin:/sbin"
goals=" $* "
missing=""

goal() { case $goals in *" $1 "*) ;; *) false ;; esac; }
# Every goal but the unit tests may start a host.
needs_hosts() { [ "$goals" != " test-unit " ]; }
is_root() { [ "$(id -u)" = 0 ]; }
has() { command -v "$1" >/dev/null 2>&1; }
# Of several packages that would do, written a/b, the first that apt knows is taken.
want() { missing="$missing $1"; }
need() { has "$1" || want "$2"; }
need_file() { [ -e "$1" ] || { shift $(($# - 1)); want "$1"; }; }

compose_plugin() {
    for folder in /usr/local/lib /usr/local/libexec /usr/lib /usr/libexec; do
        if [ -x "$folder/docker/cli-plugins/docker-compose" ]; then
            echo "$folder/docker/cli-plugins/docker-compose"
            return
        fi
    done
}

case $(uname -m) in aarch64) qemu=qemu-system-arm ;; *) qemu=qemu-system-x86 ;; esac
# Without root or an engine, hosts run in a guest. The tests and the benchmark use one in any case.
needs_a_guest() {
    goal test || goal test-full || goal test-vm || goal test-vm-host || goal bench ||
        { needs_hosts && ! is_root && ! docker version >/dev/null 2>&1; }
}

python3 -c 'import ensurepip' 2>/dev/null || has uv || want python3-venv
if needs_a_guest; then
    need "qemu-system-$(uname -m)" $qemu
    need modprobe kmod
fi
if needs_hosts; then
    # Docker's own packages conflict with the distribution's, so whichever family is there is completed.
    if [ -e /var/lib/dpkg/info/docker-ce-cli.list ] || [ -e /var/lib/dpkg/info/containerd.io.list ]; then
        engine=docker-ce client=docker-ce-cli compose=docker-compose-plugin
    else
        engine=docker.io client=docker-cli/docker.io compose=docker-compose-v2/docker-compose
    fi
    case $(readlink -f "$(command -v docker)") in /mnt/wsl/docker-desktop/*)
        echo "This is Docker Desktop's client, and Docker's packages would replace it. Outlast's hosts need dockerd here:"
        echo "switch Desktop's WSL integration off for this distribution, or use another, and then run make again."
        exit 1 ;;
    esac
    need dockerd $engine
    need docker $client
    has docker-compose || [ -n "$(compose_plugin)" ] || want $compose
    need busybox busybox-static
    need iptables iptables
    need mkfs.ext4 e2fsprogs
    need mkfs.xfs xfsprogs
    need slirp4netns slirp4netns
    need ip iproute2
    need ps procps
    need tmux tmux
    # A host can boot the machine's systemd, and log an ordinary account in.
    need sudo sudo
    need_file /lib/systemd/systemd systemd
    need_file /lib/systemd/system/dbus.service dbus
    need_file /usr/lib/systemd/user/dbus.socket dbus-user-session
    need_file /lib/*/security/pam_systemd.so libpam-systemd
    need_file /lib/systemd/system/polkit.service polkitd
fi
need git git
if goal test || goal test-full || goal test-soak; then
    need ssh openssh-client
    need sshd openssh-server
    need chromium chromium
    need docker-registry docker-registry
    need sqlite3 sqlite3
    need_file /usr/lib/postgresql/*/bin/initdb postgresql
fi
if goal test-vm || goal test-vm-runner || goal test-vm-spark; then
    need ssh openssh-client
    need qemu-system-x86_64 qemu-system-x86
    need qemu-system-aarch64 qemu-system-arm
    need_file /usr/lib/binfmt.d/qemu-aarch64.conf qemu-user-static
    need mmdebstrap mmdebstrap
fi
if goal test-tools || goal records || goal scoreboard; then
    need node nodejs
    need npm npm
    need podman podman
    need distrobox distrobox
    need vagrant vagrant
    need supervisorctl supervisor
    need sqlite3 sqlite3
    need_file /usr/lib/postgresql/*/bin/initdb postgresql
    need mmdebstrap mmdebstrap
fi
if goal scoreboard; then
    need etcd etcd-server
    need etcdctl etcd-client
    need hg mercurial
    need lxc-create lxc
    need rclone rclone
    need redis-server redis-server
    need restic restic
fi
if goal test || goal test-full || goal bench || goal scoreboard; then
    need_file /usr/bin/time time
fi
if goal bench; then
    need bats bats
    need parallel parallel
fi

choose() {
    for choices in $missing; do
        for package in $(echo "$choices" | tr / ' '); do
            if apt-cache policy "$package" 2>/dev/null | grep -q 'Candidate: [0-9]'; then break; fi
        done
        echo "$package"
    done | sort -u | xargs
}

enabled_units() {
    find /etc/systemd/system \( -path '*.wants/*' -o -path '*.requires/*' \) -xtype f -printf '%f\n' 2>/dev/null | sort -u
}

# Hosts start daemons of their own, so the machine needs none of those that the packages have enabled.
disable_new_units() {
    for unit in $(enabled_units | grep -vxF "$enabled_before"); do
        case $unit in
            systemd-* | getty@* | *.target) ;; # These are systemd's own, if that has only now been installed.
            *) $root systemctl disable --quiet "$unit" || echo "Could not disable $unit; it will start at the next boot." ;;
        esac
    done
}

if [ -n "$missing" ]; then
    echo "Missing system packages: $(choose)"
    root=""
    is_root || root="sudo -n"
    if ! has apt-get || ! $root true 2>/dev/null; then
        echo "Install them with this command, then run make again:"
        echo "  sudo apt-get update && sudo apt-get install --no-install-recommends --no-remove $(choose)"
        exit 1
    fi
    # One stale or unreachable source fails the update. The install says whether that matters.
    $root apt-get update -qq || true
    packages=$(choose)
    enabled_before=$(echo none; enabled_units)
    policy=""
    trap 'disable_new_units; [ -z "$policy" ] || $root rm -f "$policy"' EXIT
    trap 'exit 130' INT TERM HUP
    # Debian's packages start their services unless this script forbids it.
    if [ ! -e /usr/sbin/policy-rc.d ]; then
        policy=/usr/sbin/policy-rc.d
        printf '#!/bin/sh\nexit 101\n' | $root tee $policy >/dev/null
        $root chmod 755 $policy
    fi
    # shellcheck disable=SC2086
    $root env DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 \
        apt-get install -y -qq --no-install-recommends --no-remove $packages
fi

# sudo drops SSL_CERT_FILE, so uv has to trust what apt does, such as the certificate of a company's proxy.
export UV_SYSTEM_CERTS="${UV_SYSTEM_CERTS:-true}"
uv=$(command -v uv || echo .tools/uv/bin/uv)
if [ ! -x "$uv" ]; then
    python3 -m venv .tools/uv
    .tools/uv/bin/pip install --quiet uv
fi
bench=""
if goal bench; then bench=--group=bench; fi
# If the machine's Python is too old, uv fetches one. In root's home, where it would go under sudo, nobody else could run it.
export UV_PYTHON_INSTALL_DIR="${UV_PYTHON_INSTALL_DIR:-$PWD/.tools/python}"
case $(readlink -f .venv/bin/python) in "$UV_PYTHON_INSTALL_DIR"/*) ;; /root/.local/share/uv/*) rm .venv/bin/python ;; esac
[ -x .venv/bin/python ] || "$uv" venv --quiet --clear .venv
# Installing asks the index even when nothing is new, and a machine that is set up should work offline.
wanted="$PWD $(cat requirements.lock pyproject.toml | cksum) $bench"
if [ "$wanted" != "$(cat .venv/installed 2>/dev/null)" ]; then
    "$uv" pip install --quiet --python .venv/bin/python --compile-bytecode --constraint requirements.lock \
        --editable . --group dev $bench
    echo "$wanted" > .venv/installed
fi
if needs_a_guest; then
    sh scripts/unpack-kernel.sh .venv/share/outlast
fi
if needs_hosts; then
    .venv/bin/python -m compileall -q src fixtures >/dev/null
fi
