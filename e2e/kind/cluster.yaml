# Two nodes that both run pods, and share one of the machine's folders for the claim in data.yaml.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    extraMounts: [{hostPath: "DATA_FOLDER", containerPath: /data}]
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration: {taints: []}
      # On a busy machine a lease can lapse, and its holder then exits.
      - |
        kind: ClusterConfiguration
        controllerManager: {extraArgs: {leader-elect: "false"}}
        scheduler: {extraArgs: {leader-elect: "false"}}
  - role: worker
    extraMounts: [{hostPath: "DATA_FOLDER", containerPath: /data}]
