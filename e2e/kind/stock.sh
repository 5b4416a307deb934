# shellcheck shell=bash
# kind as its own guide describes it: Docker, the stock node image, and images compiled inside `docker build`.

export NODE_IMAGE=$STOCK_NODE_IMAGE KIND_EXPERIMENTAL_PROVIDER=docker

compile() { :; }
start_provider() { :; }
enter() { exec "$@"; }

stop_provider() {
    # Pods own the files on the claim, so the user may not be able to remove them.
    docker exec "$KIND_CLUSTER_NAME-worker" find /data -mindepth 1 -delete || true
    kind delete cluster
}

load_target() {
    docker build --target "$1" --tag "$3" --build-arg PROFILE="$PROFILE" "$ROOT"
    kind load docker-image "$3"
}
