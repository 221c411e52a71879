# Usage: loop.sh FILE WORKERS. This runs the function `story` of that file $STORIES times.
seq "$STORIES" | xargs -P "$2" -n 1 sh -ec '. "$0"; story "loop$1"' "$1"
