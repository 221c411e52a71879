# The scenario as plain shell, for the floor and for bats.
scenario() {
    name=$1
    HOME=$(mktemp -d)
    export HOME
    "$BOXCTL" gateway start
    "$BOXCTL" create "$name"
    grep -q "\"$name\"" ~/.boxctl/boxes.json
    before=$(cat ~/.boxctl/boxes.json)
    id=$(docker ps -q --filter "label=boxctl.dev/box=$name")
    docker stop "$id"
    "$BOXCTL" "$name" status || true
    test -x "$BOXCTL"
    test "$before" = "$(cat ~/.boxctl/boxes.json)"
    test "$id" = "$(docker ps -aq --filter "label=boxctl.dev/box=$name")"
    "$BOXCTL" gateway stop
    "$BOXCTL" destroy "$name" --yes
    rm -r "$HOME"
}
