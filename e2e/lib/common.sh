# shellcheck shell=bash
# Sourced by every script: where the checkout and the tools are, and a few helpers.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/firesteel
KUBERNETES_TOOLS=$CACHE/tools/kubernetes
export ROOT CACHE
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
export PATH=$KUBERNETES_TOOLS/bin:$CACHE/venv/bin:$PATH:/usr/sbin:/sbin

log() { echo "${0##*/}: $*" >&2; }
die() { log "$@"; exit 1; }

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^set /s/^# \?//p' "$0" >&2
    exit 2
}

# await SECONDS CMD...: succeeds as soon as CMD does, and fails if it has not within SECONDS.
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}" </dev/null >/dev/null 2>&1; do
        ((SECONDS < deadline)) || return 1
        sleep 0.2
    done
}
