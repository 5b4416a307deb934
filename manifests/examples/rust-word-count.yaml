# Word count, in Rust. The driver lists the input and the executors read it, so all of them mount it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: rust-word-count
data:
  words.txt: |
    to be or
    not to be
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: rust-word-count
spec:
  type: Rust
  image: firesteel-examples:0.1.0
  mainApplicationFile: local:///usr/local/bin/firesteel-examples
  arguments: [word-count, /input]
  driver:
    configMaps:
      - name: rust-word-count
        path: /input
  executor:
    instances: 2
    configMaps:
      - name: rust-word-count
        path: /input
