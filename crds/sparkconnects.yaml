# Generated from src/api by `firesteel-operator crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubeflow/spark-operator/pull/1298
  name: sparkconnects.sparkoperator.k8s.io
spec:
  group: sparkoperator.k8s.io
  names:
    kind: SparkConnect
    plural: sparkconnects
    shortNames:
    - sparkconn
    singular: sparkconnect
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.server.podName
      name: PodName
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Spark Connect server, which the operator keeps running.
        properties:
          spec:
            description: The server and its executors.
            properties:
              dynamicAllocation:
                description: Lets the number of executors follow the load.
                properties:
                  enabled:
                    description: The other fields count only if this is true.
                    type: boolean
                  initialExecutors:
                    description: How many executors to start with.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most to ask for.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest to keep.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: Whether an executor is kept for the shuffle output that it holds. The default is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: For how many milliseconds an idle one is kept for that.
                    format: int64
                    type: integer
                type: object
              engine:
                description: What the server runs on. The default is Spark. A Native server wants the token in the Secret <name>-token.
                enum:
                - Spark
                - Native
                type: string
              executor:
                description: The executor pods.
                properties:
                  cores:
                    description: Cores to use. The default is 1.
                    format: int32
                    minimum: 1.0
                    type: integer
                  instances:
                    description: How many executors to keep. The default is 2. Spark takes 0 only with dynamic allocation.
                    format: int32
                    minimum: 0.0
                    type: integer
                  memory:
                    description: The JVM's heap, or the native engine's budget, such as 512m or 2g. The default is 1g.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: (self == '' || self.matches('^ *[0-9]+([kKmMgGtTpP]?[bB]?) *$')) || oldSelf.hasValue() && self == oldSelf.value()
                      message: must be a whole number with a unit of k, m, g or t, such as 512m or 2g (not 1.5g or 2Gi)
                      optionalOldSelf: true
                  template:
                    description: The pod to start from, as a PodTemplateSpec. All other fields are applied on top of it.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              hadoopConf:
                additionalProperties:
                  type: string
                description: Hadoop settings. A key that lacks the prefix spark.hadoop. is given it.
                type: object
              image:
                description: The image of each role whose template names none. The native engine has a default.
                type: string
              server:
                description: The server pod and its Service.
                properties:
                  cores:
                    description: Cores to use. The default is 1.
                    format: int32
                    minimum: 1.0
                    type: integer
                  memory:
                    description: The JVM's heap, or the native engine's budget, such as 512m or 2g. The default is 1g.
                    type: string
                    maxLength: 32
                    x-kubernetes-validations:
                    - rule: (self == '' || self.matches('^ *[0-9]+([kKmMgGtTpP]?[bB]?) *$')) || oldSelf.hasValue() && self == oldSelf.value()
                      message: must be a whole number with a unit of k, m, g or t, such as 512m or 2g (not 1.5g or 2Gi)
                      optionalOldSelf: true
                  service:
                    description: The Service to start from. The operator adds its selector and the server's ports.
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      metadata:
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          creationTimestamp:
                            format: date-time
                            type: string
                          deletionGracePeriodSeconds:
                            format: int64
                            type: integer
                          deletionTimestamp:
                            format: date-time
                            type: string
                          finalizers:
                            items:
                              type: string
                            type: array
                          generateName:
                            type: string
                          generation:
                            format: int64
                            type: integer
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          managedFields:
                            items:
                              properties:
                                apiVersion:
                                  type: string
                                fieldsType:
                                  type: string
                                fieldsV1:
                                  type: object
                                manager:
                                  type: string
                                operation:
                                  type: string
                                subresource:
                                  type: string
                                time:
                                  format: date-time
                                  type: string
                              type: object
                            type: array
                          name:
                            type: string
                          namespace:
                            type: string
                          ownerReferences:
                            items:
                              properties:
                                apiVersion:
                                  type: string
                                blockOwnerDeletion:
                                  type: boolean
                                controller:
                                  type: boolean
                                kind:
                                  type: string
                                name:
                                  type: string
                                uid:
                                  type: string
                              required:
                              - apiVersion
                              - kind
                              - name
                              - uid
                              type: object
                            type: array
                          resourceVersion:
                            type: string
                          selfLink:
                            type: string
                          uid:
                            type: string
                        type: object
                      spec:
                        properties:
                          allocateLoadBalancerNodePorts:
                            type: boolean
                          clusterIP:
                            type: string
                          clusterIPs:
                            items:
                              type: string
                            type: array
                          externalIPs:
                            items:
                              type: string
                            type: array
                          externalName:
                            type: string
                          externalTrafficPolicy:
                            type: string
                          healthCheckNodePort:
                            format: int32
                            type: integer
                          internalTrafficPolicy:
                            type: string
                          ipFamilies:
                            items:
                              type: string
                            type: array
                          ipFamilyPolicy:
                            type: string
                          loadBalancerClass:
                            type: string
                          loadBalancerIP:
                            type: string
                          loadBalancerSourceRanges:
                            items:
                              type: string
                            type: array
                          ports:
                            items:
                              properties:
                                appProtocol:
                                  type: string
                                name:
                                  type: string
                                nodePort:
                                  format: int32
                                  type: integer
                                port:
                                  format: int32
                                  type: integer
                                protocol:
                                  type: string
                                targetPort:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            type: array
                          publishNotReadyAddresses:
                            type: boolean
                          selector:
                            additionalProperties:
                              type: string
                            type: object
                          sessionAffinity:
                            type: string
                          sessionAffinityConfig:
                            properties:
                              clientIP:
                                properties:
                                  timeoutSeconds:
                                    format: int32
                                    type: integer
                                type: object
                            type: object
                          trafficDistribution:
                            type: string
                          type:
                            type: string
                        type: object
                      status:
                        properties:
                          conditions:
                            items:
                              properties:
                                lastTransitionTime:
                                  format: date-time
                                  type: string
                                message:
                                  type: string
                                observedGeneration:
                                  format: int64
                                  type: integer
                                reason:
                                  type: string
                                status:
                                  type: string
                                type:
                                  type: string
                              required:
                              - lastTransitionTime
                              - message
                              - reason
                              - status
                              - type
                              type: object
                            type: array
                          loadBalancer:
                            properties:
                              ingress:
                                items:
                                  properties:
                                    hostname:
                                      type: string
                                    ip:
                                      type: string
                                    ipMode:
                                      type: string
                                    ports:
                                      items:
                                        properties:
                                          error:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          protocol:
                                            type: string
                                        required:
                                        - port
                                        - protocol
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            type: object
                        type: object
                    type: object
                  template:
                    description: The pod to start from, as a PodTemplateSpec. All other fields are applied on top of it.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings. Fields of server and executor win over them.
                type: object
                x-kubernetes-validations:
                - rule: (!('spark.master' in self)) || oldSelf.hasValue() && !(!('spark.master' in oldSelf.value()))
                  message: 'sparkConf may not set spark.master: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.driver.master' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.driver.master' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.driver.master: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.container.image' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.container.image' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.container.image: use the image field'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.driver.container.image' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.driver.container.image' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.driver.container.image: use the image field'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.executor.container.image' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.executor.container.image' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.executor.container.image: use the image field'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.driver.serviceAccountName' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.driver.serviceAccountName' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.driver.serviceAccountName: use the serviceAccount field'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.executor.serviceAccountName' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.executor.serviceAccountName' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.executor.serviceAccountName: use the serviceAccount field'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.oauthToken' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.oauthToken' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.oauthToken: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.oauthTokenFile' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.oauthTokenFile' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.oauthTokenFile: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.driver.oauthToken' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.driver.oauthToken' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.driver.oauthToken: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.driver.oauthTokenFile' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.driver.oauthTokenFile' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.driver.oauthTokenFile: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.executor.oauthToken' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.executor.oauthToken' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.executor.oauthToken: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
                - rule: (!('spark.kubernetes.authenticate.executor.oauthTokenFile' in self)) || oldSelf.hasValue() && !(!('spark.kubernetes.authenticate.executor.oauthTokenFile' in oldSelf.value()))
                  message: 'sparkConf may not set spark.kubernetes.authenticate.executor.oauthTokenFile: the driver always uses the cluster that it runs in, as its service account'
                  optionalOldSelf: true
              sparkVersion:
                description: The version of Apache Spark in the image. The native engine needs none.
                type: string
            type: object
          status:
            description: How the server is doing.
            properties:
              conditions:
                description: ServerPodReady; and UpToDate, which is false while the pod or the Service does not follow the spec.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              executors:
                additionalProperties:
                  format: int32
                  minimum: 0.0
                  type: integer
                description: How many executor pods are in each phase.
                type: object
              lastUpdateTime:
                description: When this status last changed.
                format: date-time
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              server:
                description: Where the server is.
                properties:
                  podIp:
                    type: string
                  podName:
                    type: string
                  serviceName:
                    type: string
                type: object
              specHash:
                description: A digest of the spec, without server.service, that the server pod runs.
                type: string
              startTime:
                description: When an operator first saw the resource.
                format: date-time
                type: string
              state:
                description: Ready or NotReady; or Failed, if no server pod can be created.
                type: string
            type: object
        required:
        - spec
        title: SparkConnect
        type: object
        x-kubernetes-validations:
        - rule: (size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')) || oldSelf.hasValue() && true
          message: metadata.name must be at most 63 lower-case letters, digits and '-', start with a letter, and not end with '-'
          optionalOldSelf: true
    served: true
    storage: true
    subresources:
      status: {}
