# shellcheck shell=bash
# kind with no image registry. Podman runs nodes that are assembled from packages, and Buildah packages binaries that
# were compiled on this machine. All of it lives in the namespaces that `sandbox` holds open, with no route out.

export NODE_IMAGE=localhost/kind-node:offline KIND_EXPERIMENTAL_PROVIDER=podman
export CONTAINERS_CONF=$STATE/containers.conf AARDVARK_NO_PROXY=1
GATEWAY=10.89.0.1 # where nodes and pods reach a server that was started with `e2e/cluster exec`
BASE_IMAGE=localhost/base:offline PYTHON_BASE_IMAGE=localhost/python-base:offline

running() { [ -s "$STATE/pid" ] && [ -e "/proc/$(cat "$STATE/pid")/root/run/firesteel-sandbox" ]; }
stopped() { ! running; }

enter() {
    local run=(env -C "$PWD" -u HTTP_PROXY -u HTTPS_PROXY -u http_proxy -u https_proxy)
    [ ! -e /run/firesteel-sandbox ] || exec "${run[@]}" "$@"
    running || die "the cluster has stopped; start another with: e2e/cluster up"
    # nsenter forks and forwards no signal, so CMD is told when it has been killed.
    exec nsenter --target "$(cat "$STATE/pid")" --net --mount --pid setpriv --pdeathsig TERM "${run[@]}" "$@"
}

compile() {
    "$ROOT/e2e/install" build containers
    (cd "$ROOT" && cargo build --locked --workspace --profile "$PROFILE" --bin=firesteel{,-operator,-examples})
}

start_provider() {
    mkdir -p /var/lib/containers /lib/modules # kind mounts the second into every node
    setsid -f unshare --net --mount --pid --fork "$ROOT/e2e/kind/sandbox" "$STATE" $GATEWAY >"$STATE/sandbox.log" 2>&1
    await 30 running || die "could not make the cluster's namespaces: $(cat "$STATE/sandbox.log")"
    inside podman network create --subnet ${GATEWAY%.*}.0/24 --gateway $GATEWAY kind >/dev/null
    log "assembling the node image"
    inside "$ROOT/e2e/kind/node-image" $NODE_IMAGE "$STATE/node-image"
    import_rootfs base $BASE_IMAGE
    import_rootfs python $PYTHON_BASE_IMAGE
}

stop_provider() {
    running || return 0
    inside podman rm --all --force --time 0 >/dev/null || true
    kill -9 "$(cat "$STATE/pid")" # the kernel then ends every other process of the sandbox
    await 60 stopped || die "the cluster's processes did not end"
    rmdir /sys/fs/cgroup/*/libpod_parent{/conmon,} 2>/dev/null || true # only succeeds where unused
}

# import_rootfs ROOTFS NAME: makes an image of one of the root file systems that e2e/install assembles.
import_rootfs() {
    inside podman import --quiet --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' "$CACHE/rootfs/$1.tar" "$2" >/dev/null
}

# build_and_load NAME BUILDAH_ARG...
build_and_load() {
    log "building and loading $1"
    inside buildah build --quiet --pull-never --tag "$1" "${@:2}" >/dev/null
    inside buildah push --quiet "$1" "docker-archive:$STATE/image.tar:$1"
    inside buildah rmi "$1" >/dev/null
    inside kind load image-archive "$STATE/image.tar"
    rm "$STATE/image.tar"
}

load_target() {
    local binary=$CARGO_TARGET_DIR/${PROFILE/#dev/debug}/$2 loaded=$STATE/$1.loaded folder=$STATE/binary
    [ "$binary" -nt "$loaded" ] || [ "$ROOT/Dockerfile" -nt "$loaded" ] || return 0
    mkdir -p "$folder"
    touch "$folder/started"
    strip -o "$folder/$2" "$binary"
    build_and_load "$3" --target "$1" --build-context "$1-binary=$folder" \
        --build-context certificates=docker-image://$BASE_IMAGE \
        --build-context python-packages="$CACHE/rootfs/python-packages" \
        --build-arg PYTHON_BASE_IMAGE=$PYTHON_BASE_IMAGE --build-arg SITE_PACKAGES=/usr/lib/python3/dist-packages \
        --build-arg OPERATOR_BASE_IMAGE=$BASE_IMAGE --build-arg ENGINE_BASE_IMAGE=$BASE_IMAGE "$ROOT"
    mv "$folder/started" "$loaded"
    rm -r "$folder"
}
