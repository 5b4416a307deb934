# Where the Kubeflow Spark Operator's chart has the same setting, it has the same name here.
# A value that has no effect is listed in the release's notes, and in an annotation on the Deployment.

# The label app.kubernetes.io/name. The default is firesteel.
nameOverride: ""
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
    # The same with Python, for scripts and Connect servers.
    pythonRepository: firesteel-python
    tag: ""
    pullPolicy: IfNotPresent
    # These must exist in each namespace that runs applications.
    pullSecrets: []
  serviceAccount:
    # The account of native drivers. The default is <fullname>-spark, or <fullname>-native if Apache Spark's has that name.
    name: ""

spark:
  # Where applications run. Each namespace that is named must exist, and gets the drivers' service accounts.
  # "" makes the operator watch all namespaces. Without it, the operator has no rights outside those named.
  jobNamespaces: ["", default]
  # A label selector. Each namespace is watched while it matches, besides those named. It takes cluster-wide rights.
  jobNamespaceSelector: ""
  serviceAccount:
    create: true
    # The account of Apache Spark's drivers. The default is spark-operator-spark, or <fullnameOverride>-spark.
    name: ""
    # These two apply to the native drivers' account too.
    annotations: {}
    automountServiceAccountToken: true
    # In a namespace without the native drivers' account, give each native application one of its own.
    # The operator then has the right to create service accounts, Roles and RoleBindings.
    createPerApplication: false
  rbac:
    create: true
    annotations: {}

controller:
  # One replica works, and the others stand by.
  replicas: 1
  leaderElection:
    enable: true
    # How long a standby waits for a silent leader.
    leaseDuration: 15s
    # How long a leader carries on without renewing its Lease. It must be less than leaseDuration.
    renewDeadline: 10s
    retryPeriod: 2s
  # How many applications the operator works on at once.
  workers: 32
  # error, warn, info or debug.
  logLevel: info
  # Executors with a higher id are left out of an application's status.
  maxTrackedExecutorPerApp: 1000
  # The time to live of applications that set none. 0 keeps them.
  defaultTimeToLiveSeconds: 0
  # The suffix of a scheduled run's name: nanos, micros, millis, seconds or minutes.
  scheduledSparkApplicationTimestampPrecision: nanos
  # A Service for each driver's web page. A native driver gets one only with sparkUIOptions or uiIngress.
  uiService:
    enable: true
  uiIngress:
    enable: false
    # For example "{{$appName}}.spark.example.com".
    urlFormat: ""
    ingressClassName: ""
    tls: []
    annotations: {}
  batchScheduler:
    enable: false
    # The scheduler of applications that name none.
    default: ""
    # The schedulers that run scheduler-plugins' coscheduling.
    kubeSchedulerNames: []
  driverPodDisruptionBudget:
    enable: false
  serviceAccount:
    create: true
    # The default is <fullname>-controller.
    name: ""
    annotations: {}
    automountServiceAccountToken: true
  rbac:
    create: true
    annotations: {}
  # For the operator's own pods.
  podDisruptionBudget:
    enable: false
    minAvailable: 1
  revisionHistoryLimit: 10
  deploymentAnnotations: {}

  # The rest go to the operator's pod or its container.
  labels: {}
  annotations: {}
  env: []
  envFrom: []
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
  volumes: []
  volumeMounts: []
  sidecars: []
  nodeSelector: {}
  affinity: {}
  tolerations: []
  # The chart fills in each labelSelector.
  topologySpreadConstraints: []
  priorityClassName: ""
  hostUsers: null
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile:
      type: RuntimeDefault
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]

# Event logs, and the server that shows them: see docs/history.md.
history:
  # Whether the history server runs. It asks nobody for credentials, and its Service is for the cluster alone.
  enable: false
  # The default is the release's. It must be that of the claim or the Secret.
  namespace: ""
  # Where the logs are: on a claim, or at a URL such as s3a://logs/spark. Set one.
  claimName: ""
  bucket: ""
  # A Secret whose keys become the server's environment, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  credentialsSecret: ""
  # The server's settings, such as spark.hadoop.fs.s3a.endpoint.
  sparkConf: {}
  applications:
    # Whether every application logs there, unless it sets spark.eventLog.dir or turns spark.eventLog.enabled off.
    # Each namespace then needs a claim of that name, or each driver the right to write to the bucket.
    enable: false
    # More settings for those applications, beneath their own.
    sparkConf: {}
  serviceAccount:
    # For a cloud's workload identity.
    annotations: {}

  # The rest go to the server's pod or its container.
  labels: {}
  annotations: {}
  resources:
    requests:
      cpu: 50m
      memory: 256Mi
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

prometheus:
  metrics:
    enable: true
    port: 8080
    portName: metrics
    endpoint: /metrics
    # The start of each metric's name.
    prefix: ""
    # The applications' labels that metrics are grouped by, separated by commas. `namespace` is the application's.
    labels: app_type
    jobSubmitLatencyBuckets: "0.5,1,2,4,8,16,32,64,128,256"
    jobStartLatencyBuckets: "30,60,90,120,150,180,210,240,270,300"
  # Scrapes the operator. This and the next two need the Prometheus Operator, which may select them by their labels.
  podMonitor:
    create: false
    labels: {}
    jobLabel: spark-operator-podmonitor
    podMetricsEndpoint:
      scheme: http
      interval: 5s
  # Scrapes the drivers and executors that an application's `monitoring` exposes.
  applicationPodMonitor:
    create: false
    labels: {}
    podMetricsEndpoint:
      interval: 15s
  # Alerts, as a PrometheusRule.
  rules:
    create: false
    labels: {}
    # Labels for each alert, by which to route it.
    alertLabels: {}
    # The names of alerts to leave out.
    disabled: []
    # How long an application may wait before it is reported.
    stuckSeconds: 900
    # How many failures in 15 minutes are reported.
    failedApplications: 1
    failedExecutors: 10
  # A Grafana dashboard, in a ConfigMap with the label that Grafana's sidecar looks for.
  dashboard:
    create: false
    # The default is the release's.
    namespace: ""
    labels:
      grafana_dashboard: "1"
