# Usage: loop.sh FILE WORKERS. This runs the function `scenario` of that file $SCENARIOS times.
seq "$SCENARIOS" | xargs -P "$2" -n 1 sh -ec '. "$0"; scenario "loop$1"' "$1"
