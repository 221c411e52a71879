#!/bin/sh
# Put a package with one command, named as the argument says, into ~/packages.
set -eu
work=$(mktemp -d)
mkdir -p "$work/package" ~/packages
printf '{"name": "%s", "version": "1.0.0", "bin": "main.sh"}\n' "$1" > "$work/package/package.json"
printf '#!/bin/sh\necho it works\n' > "$work/package/main.sh"
tar -czf ~/packages/"$1.tgz" --mtime=@0 --sort=name -C "$work" package
rm -r "$work"
