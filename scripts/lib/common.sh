# shellcheck shell=bash
# What every script shares. All of them source these files from the repository's root.

# shellcheck disable=SC2034 # Read by the other files.
OCTANT_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/octant"

say() {
    printf '==> %s\n' "$*" >&2
}

# Stops the script, printing each argument as a line.
die() {
    printf 'error: %s\n' "$1" >&2
    shift
    [ $# -eq 0 ] || printf '  %s\n' "$@" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

# use_program VARIABLE CANDIDATE...
# Exports the path of the first candidate that starts, which a snap stub or a browser short of a library does not.
use_program() {
    local variable=$1 candidate path
    shift
    for candidate in "$@"; do
        if "$candidate" --version >/dev/null 2>&1; then
            path=$(command -v "$candidate")
            # The tests run in another folder.
            case $path in /*) ;; *) path="$PWD/$path" ;; esac
            export "$variable=$path"
            return 0
        fi
    done
    return 1
}

is_root() {
    [ "$(id -u)" -eq 0 ]
}

is_macos() {
    [ "$(uname -s)" = Darwin ]
}
