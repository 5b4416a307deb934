# What templates/_ignored.tpl checks a release's values against. A value that is in neither part is reported as unknown.

# The values that the templates read, by section. Anything below one of them is passed on as it is.
honoured:
  "": [nameOverride, fullnameOverride, commonLabels, global]
  image: [registry, repository, tag, pullPolicy, pullSecrets]
  engine: []
  engine.image: [registry, repository, pythonRepository, tag, pullPolicy, pullSecrets]
  engine.serviceAccount: [name]
  spark: [jobNamespaces, jobNamespaceSelector]
  spark.serviceAccount: [create, name, annotations, automountServiceAccountToken, createPerApplication]
  spark.rbac: [create, annotations]
  controller: [
    replicas, workers, logLevel, maxTrackedExecutorPerApp, defaultTimeToLiveSeconds, featureGates,
    scheduledSparkApplicationTimestampPrecision, revisionHistoryLimit, deploymentAnnotations, labels, annotations,
    env, envFrom, resources, volumes, volumeMounts, sidecars, nodeSelector, affinity, tolerations,
    topologySpreadConstraints, priorityClassName, hostUsers, podSecurityContext, securityContext,
  ]
  controller.leaderElection: [enable, leaseDuration, renewDeadline, retryPeriod]
  controller.uiService: [enable]
  controller.uiIngress: [enable, urlFormat, ingressClassName, tls, annotations]
  controller.batchScheduler: [enable, default, kubeSchedulerNames]
  controller.driverPodDisruptionBudget: [enable]
  controller.serviceAccount: [create, name, annotations, automountServiceAccountToken]
  controller.rbac: [create, annotations]
  controller.podDisruptionBudget: [enable, minAvailable]
  history: [
    enable, namespace, claimName, bucket, credentialsSecret, sparkConf, labels, annotations, resources, nodeSelector,
    affinity, tolerations, priorityClassName, podSecurityContext, securityContext,
  ]
  history.applications: [enable, sparkConf]
  history.serviceAccount: [annotations]
  prometheus: []
  prometheus.metrics: [enable, port, portName, endpoint, prefix, labels, jobSubmitLatencyBuckets, jobStartLatencyBuckets]
  prometheus.podMonitor: [create, labels, jobLabel, podMetricsEndpoint]
  prometheus.applicationPodMonitor: [create, labels, podMetricsEndpoint]
  prometheus.rules: [create, labels, alertLabels, disabled, stuckSeconds, failedApplications, failedExecutors]
  prometheus.dashboard: [create, namespace, labels]

# Values of Kubeflow's chart that have no effect here, and why.
ignored:
  webhook: there is no webhook; the operator builds whole pods, and the CRDs refuse bad specs
  certManager: there is no webhook, and so no certificate
  submitter: the operator builds the pods itself
  hook: Helm does not upgrade the CRDs; run `helm show crds CHART | kubectl apply -f -` before an upgrade
  controller.logEncoder: logs are always text, with key=value fields
  controller.pprof: the operator is not a Go program
  controller.driverPodCreationGracePeriod: a driver counts as lost only when the API server itself has none
  controller.kubeAPIQPS: &unlimited there is no rate limit; controller.workers bounds the requests in flight
  controller.kubeAPIBurst: *unlimited
  controller.workqueueRateLimiter: *unlimited
