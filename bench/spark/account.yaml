# The service account of Apache Spark's driver, as Spark's guide to Kubernetes sets it up.
apiVersion: v1
kind: ServiceAccount
metadata: {name: apache-spark, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: apache-spark, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: apache-spark, namespace: default}]
