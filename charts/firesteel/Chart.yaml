apiVersion: v2
name: firesteel
description: Runs Spark applications on Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [spark, sql, operator]
