#!/bin/sh
# Install what the suite `tools` needs, apart from Debian's packages: two tools from npm, and a root for distrobox.
# With the argument `scoreboard`, also install three tools from conda-forge, which takes micromamba.
set -eu
cd "$(dirname "$0")/.."
folder=$PWD/.tools/real
packages="pm2@7.0.4 @devcontainers/cli@0.91.0"
mkdir -p "$folder"

if [ "$packages" != "$(cat "$folder/installed" 2>/dev/null)" ]; then
    # shellcheck disable=SC2086
    npm install --silent --no-fund --no-audit --ignore-scripts --prefix "$folder" $packages
    echo "$packages" > "$folder/installed"
fi

# A box installs whichever of these it lacks when it first starts, and a disposable host has no network for that.
in_a_box=bash,bc,curl,diffutils,findutils,less,libvte-2.91-common,lsof,mount,passwd,pinentry-curses,procps,sudo,time,wget
if [ ! -e "$folder/debian.tar" ]; then
    mmdebstrap --quiet --variant=apt --include=$in_a_box bookworm "$folder/new.tar"
    mv "$folder/new.tar" "$folder/debian.tar"
fi

if [ "${1:-}" = scoreboard ] && [ ! -e "$folder/conda" ]; then
    micromamba create -q -y -p "$folder/conda" -c conda-forge kubernetes-client micromamba 'ollama=*=cpu*'
fi
