# Where the Kubeflow Spark Operator's chart has the same setting, it has the same name here.

# The prefix of every object's name. The default is the release's name.
fullnameOverride: ""
# Labels for every object.
commonLabels: {}

# The operator's image.
image:
  registry: ""
  repository: firesteel-operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # As in a pod: [{name: my-secret}].
  pullSecrets: []

engine:
  # The image of native applications that name none.
  image:
    registry: ""
    repository: firesteel
    tag: ""
    pullPolicy: IfNotPresent
    # These must exist in each namespace that runs applications.
    pullSecrets: []

spark:
  # Where applications run. Each namespace that is named must exist, and gets a service account for drivers.
  # "" makes the operator watch all namespaces. Without it, the operator has no rights outside those named.
  jobNamespaces: ["", default]
  serviceAccount:
    create: true
    # The default is <fullname>-spark.
    name: ""
    annotations: {}
    # In a namespace without that account, give each application one of its own.
    # The operator then has the right to create service accounts, Roles and RoleBindings.
    createPerApplication: false
  rbac:
    create: true

controller:
  # How many applications the operator works on at once.
  workers: 32
  # error, warn, info or debug.
  logLevel: info
  serviceAccount:
    create: true
    # The default is <fullname>-controller.
    name: ""
    annotations: {}
  rbac:
    create: true

  # The rest go to the operator's pod or its container.
  labels: {}
  annotations: {}
  env: []
  envFrom: []
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
  nodeSelector: {}
  affinity: {}
  tolerations: []
  priorityClassName: ""
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile:
      type: RuntimeDefault
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
