# The scenario with Chaos Toolkit, whose experiment has no set-up of its own.
scenario() {
    NAME=$1
    HOME=$(mktemp -d)
    export NAME HOME
    "$BOXCTL" gateway start
    "$BOXCTL" create "$NAME"
    chaos --no-version-check --no-log-file run --journal-path "$HOME/journal.json" "$PEERS/experiment.json"
    "$BOXCTL" gateway stop
    "$BOXCTL" destroy "$NAME" --yes
    rm -r "$HOME"
}
