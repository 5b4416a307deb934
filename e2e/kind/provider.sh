# shellcheck shell=bash
# What runs the cluster's nodes and builds its images: stock.sh where a Docker engine can pull kind's node image, and
# offline.sh elsewhere. Each sets NODE_IMAGE and defines:
#
#   compile                          whatever the images need that can be done before there is a cluster
#   start_provider, stop_provider    before kind makes the cluster, and to remove it
#   enter CMD...                     replace this shell with CMD, where it can reach the cluster
#   load_target TARGET BINARY NAME   build a target of the Dockerfile and load it into the nodes as NAME

# shellcheck source=e2e/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/common.sh"

STATE=$CACHE/cluster
STOCK_NODE_IMAGE=kindest/node:v1.34.3
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kubectl FIRESTEEL_DATA=$STATE/data KIND_CLUSTER_NAME=firesteel

inside() { (enter "$@"); }

use_provider() {
    PROVIDER=$1
    # shellcheck source=/dev/null
    source "$ROOT/e2e/kind/$PROVIDER.sh"
}

choose_provider() {
    if docker pull --quiet "$STOCK_NODE_IMAGE" >/dev/null 2>&1; then
        use_provider stock
    else
        log "no Docker engine could pull $STOCK_NODE_IMAGE, so the nodes are assembled from packages"
        [ "$EUID" = 0 ] || die "that needs root; otherwise, start Docker"
        [ ! -e /sys/fs/cgroup/cgroup.controllers ] || die "that needs cgroup v1 or hybrid; otherwise, start Docker"
        use_provider offline
    fi
}

use_running_provider() {
    [ -s "$STATE/provider" ] || die "no cluster is running; start one with: e2e/cluster up"
    use_provider "$(cat "$STATE/provider")"
}
